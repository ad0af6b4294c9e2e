cases: evals/cases.yml
generate:
  model: openai/gpt-5.4-mini
  pipeline: evals/pipeline.ts:tell
judge:
  model: anthropic/claude-sonnet-4-6
preset: bedtime-story
axes:
  reading_level:
    score: src/stories/rules.ts:readingLevel
