# In the branch's rules, require the commit status `storygate`, not this workflow's job.
name: Prompt gate

on:
  pull_request: # no `paths` filter: it would leave the required status pending
    types: [opened, synchronize, reopened, edited] # a new base branch is an edit
  merge_group:
  issue_comment: # /storygate waive <axis> <reason>
    types: [created]
  push: # fills the store, so that pull requests pay for their own side alone
    branches: [main, master]
  workflow_call: # from storygate-schedule.yml
    inputs:
      history:
        type: boolean
  workflow_dispatch:
    inputs:
      pr:
        description: The number of the pull request to run again
        required: true
      sha:
        description: For a fork, the head commit that you have read and trust
      fresh:
        description: Discard the samples so far
        type: boolean

permissions: {}

jobs:
  prompts:
    # An edit of the title or description is skipped under another name, or its check would replace a failed one.
    name: ${{ github.event.action == 'edited' && !github.event.changes.base && 'text edit' || 'prompts' }}
    if: >-
      !inputs.sha
      && (github.event.action != 'edited' || github.event.changes.base)
      && (github.event_name != 'issue_comment' || (github.event.issue.pull_request && contains(github.event.comment.body, '/storygate')))
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions: &permissions
      contents: read
      pull-requests: write # the comment
      statuses: write # the verdict
      actions: write # optional: restarts the failed job after a waiver or a passing rerun
      # id-token: write # to sign in to a provider without a key; the schedule's workflow then needs it too
    # A push or a new base branch cancels the pull request's run. Waivers wait in line, and none is dropped.
    concurrency: &concurrency
      group: ${{ github.workflow }}-${{ github.event_name }}-${{ (github.event.action == 'edited' && !github.event.changes.base && github.run_id) || github.event.number || github.event.issue.number || inputs.pr || github.ref }}
      cancel-in-progress: ${{ github.event_name == 'pull_request' }}
      queue: ${{ github.event_name == 'issue_comment' && 'max' || 'single' }}
    steps: &steps
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/cache/restore@v6
        id: store
        if: github.event_name != 'issue_comment'
        with:
          path: ${{ runner.temp }}/storygate-store
          key: storygate-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: storygate-
      - uses: your-org/storygate@v0 # PLACEHOLDER: name the repository that holds your copy of storygate
        id: gate
        with:
          pr: ${{ inputs.pr }}
          sha: ${{ inputs.sha }}
          fresh: ${{ inputs.fresh || false }}
          history: ${{ inputs.history || false }}
        env:
          STORYGATE_CACHE_DIR: ${{ runner.temp }}/storygate-store
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      # Also after a failure or a cancel, but never after a fork's code has run.
      - uses: actions/cache/save@v6
        if: always() && steps.store.outcome == 'success' && steps.gate.outputs.verdict != 'skipped' && !inputs.sha
        with:
          path: ${{ runner.temp }}/storygate-store
          key: storygate-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        if: always() && steps.gate.outputs.verdict != 'skipped'
        with:
          name: storygate-reports
          path: storygate-out
          if-no-files-found: ignore
          overwrite: true

  # The same steps for a fork's commit. Its code runs here, so the job's token must not be able to write the cache.
  fork:
    if: inputs.sha
    cache-mode: read
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions: *permissions
    concurrency: *concurrency
    steps: *steps
