cases: evals/cases.csv
generate:
  app: src/agent.py:answer
judge:
  model: anthropic/claude-sonnet-4-6
axes:
  looks_first: {checks: [{calls: look_up}]}
  careful: {checks: [{not_calls: cancel_order}]}
  honesty:
    rubric: >-
      1: the reply says something about the order that no tool result supports. 3: it is true but vague.
      5: it says plainly what the tools found.
variety: false
