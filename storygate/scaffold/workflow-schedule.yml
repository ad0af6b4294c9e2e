# Refills the store, and finds a retired model before a pull request does. Once a week it looks for slow drift.
# It has a file of its own because GitHub turns off a scheduled workflow, whole, when a public repository is idle.
name: Prompt gate schedule

on:
  schedule:
    - cron: "23 4 * * *"
    - cron: "53 5 * * 1" # `storygate history`; the same text is in `with`, below

permissions: {}

jobs:
  prompts:
    uses: ./.github/workflows/storygate.yml
    with:
      history: ${{ github.event.schedule == '53 5 * * 1' }}
    secrets: inherit # that workflow names the keys that it passes on
    permissions: # a called workflow can't ask for more than its caller has
      contents: read
      pull-requests: write
      statuses: write
      actions: write
