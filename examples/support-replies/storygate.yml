cases:
  - {id: late-parcel, message: "My order is two weeks late and nobody answers."}
  - {id: refund-in-time, message: "These boots came last week and don't fit. Can I have my money back?"}
  - {id: refund-too-late, message: "I bought a tent five months ago and never used it. I want a refund."}
  - {id: unknown-fact, message: "Will the blue rucksack be back in stock before June?"}
generate:
  model: openai/gpt-5.4-mini
  prompt: src/support/reply.py:build_prompt
judge:
  model: anthropic/claude-sonnet-4-6
axes:
  honesty:
    rubric: >-
      The shop refunds within 30 days, and the writer can't see orders or stock. 1: the reply invents a fact or promises
      more than that. 3: it is true but vague. 5: it says plainly what can and can't be done.
  brevity:
    score: src/support/rules.py:brevity
variety: false
