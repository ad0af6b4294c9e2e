# For a suite too big for one job. The shards buy the samples; the last job merges them and gives the one verdict.
# Save it as .github/workflows/storygate.yml, which is the name that the schedule calls.
# In the branch's rules, require the commit status `storygate`, not this workflow's jobs.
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

# A push or a new base branch cancels the pull request's run. Waivers wait in line, and none is dropped.
concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ (github.event.action == 'edited' && !github.event.changes.base && github.run_id) || github.event.number || github.event.issue.number || inputs.pr || github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
  queue: ${{ github.event_name == 'issue_comment' && 'max' || 'single' }}

jobs:
  shard:
    # A waiver needs no samples, and a fork's are never stored.
    if: >-
      !inputs.sha && github.event_name != 'issue_comment'
      && (github.event.action != 'edited' || github.event.changes.base)
      && (!github.event.pull_request || github.event.pull_request.head.repo.full_name == github.repository)
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: read
      pull-requests: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4] # count from 1; add numbers for more jobs
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/cache/restore@v6
        if: ${{ !inputs.fresh }} # or one shard would bring back the samples that another discards
        with:
          path: ${{ runner.temp }}/storygate-store
          key: storygate-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: storygate-
      - uses: your-org/storygate@v0 # PLACEHOLDER: name the repository that holds your copy of storygate
        id: gate
        with:
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          pr: ${{ inputs.pr }}
          fresh: ${{ inputs.fresh || false }}
        env:
          STORYGATE_CACHE_DIR: ${{ runner.temp }}/storygate-store
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: storygate-store-${{ matrix.shard }}
          path: ${{ runner.temp }}/storygate-store
          if-no-files-found: ignore
          overwrite: true
          retention-days: 1

  prompts:
    # An edit of the title or description is skipped under another name, or its check would replace a failed one.
    name: ${{ github.event.action == 'edited' && !github.event.changes.base && 'text edit' || 'prompts' }}
    needs: shard
    # It runs after a failed shard too, and buys what that shard didn't.
    if: >-
      !cancelled() && !inputs.sha
      && (github.event.action != 'edited' || github.event.changes.base)
      && (github.event_name != 'issue_comment' || (github.event.issue.pull_request && contains(github.event.comment.body, '/storygate')))
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions: &permissions
      contents: read
      pull-requests: write # the comment
      statuses: write # the verdict
      actions: write # optional: restarts the failed job after a waiver or a passing rerun
    steps: &steps
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/download-artifact@v8
        if: needs.shard.result != 'skipped'
        with:
          pattern: storygate-store-*
          path: ${{ runner.temp }}/storygate-shards
      - uses: your-org/storygate@v0 # PLACEHOLDER: as above
        id: gate
        with:
          stores: ${{ needs.shard.result != 'skipped' && format('{0}/storygate-shards', runner.temp) || '' }}
          pr: ${{ inputs.pr }}
          sha: ${{ inputs.sha }}
          fresh: ${{ inputs.fresh || false }}
          history: ${{ inputs.history || false }}
        env:
          STORYGATE_CACHE_DIR: ${{ runner.temp }}/storygate-store
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/cache/save@v6
        if: always() && needs.shard.result != 'skipped' && steps.gate.outputs.verdict != 'skipped'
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
    needs: shard # which is skipped
    if: ${{ !cancelled() && inputs.sha }}
    cache-mode: read
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions: *permissions
    steps: *steps
