name: storygate (host)
description: storygate outside a container, for apps that need the job's own toolchain.

inputs:
  github_token:
    description: Posts the comment and the status, and fetches the commits to compare.
    default: ${{ github.token }}
  config:
    description: The suite's config file. For several suites, one a line, or a pattern such as apps/*/storygate.yml.
    default: storygate.yml
  pr:
    description: On workflow_dispatch, the number of the pull request to run again.
  sha:
    description: On workflow_dispatch for a fork, the head commit that you have read and trust.
  fresh:
    description: true discards the samples so far.
    default: "false"
  comment:
    description: false posts no comment, only the status and the job summary.
    default: "true"
  history:
    description: true, on a schedule or a push, scores the default branch's past commits and fails on drift.
    default: "false"
  out:
    description: The folder for the reports.
    default: storygate-out
  shard:
    description: K/N fills the store with share K of N of the cases, and gives no verdict.
  stores:
    description: A folder that holds the shards' store folders. They are merged before the run.
  python:
    description: The Python that runs storygate itself, 3.11 or newer. App code keeps its own.
    default: python3

outputs:
  verdict:
    description: passed, blocked, waived, skipped or error.
    value: ${{ steps.gate.outputs.verdict }}
  report:
    description: The folder that holds the reports, from the workspace. Several suites get a subfolder each.
    value: ${{ steps.gate.outputs.report }}

runs:
  using: composite
  steps:
    - name: Install storygate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install" "$RUNNER_TEMP/storygate-venv" light'
      env:
        PYTHON: ${{ inputs.python }}
    - name: Run storygate
      id: gate
      shell: bash
      # exec, so that a cancel reaches storygate and it can settle the status.
      # -I keeps the job's PYTHONPATH and the like from reaching storygate's own imports.
      run: exec "$RUNNER_TEMP/storygate-venv/bin/python" -I "$GITHUB_ACTION_PATH/start.py" action
      env:
        INPUT_GITHUB_TOKEN: ${{ inputs.github_token }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_PR: ${{ inputs.pr }}
        INPUT_SHA: ${{ inputs.sha }}
        INPUT_FRESH: ${{ inputs.fresh }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_HISTORY: ${{ inputs.history }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_STORES: ${{ inputs.stores }}
