name: storygate
description: Fails a pull request when a prompt change lowers the quality of the outputs.
branding:
  icon: book-open
  color: purple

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

outputs:
  verdict:
    description: passed, blocked, waived, skipped or error.
  report:
    description: The folder that holds the reports, from the workspace. Several suites get a subfolder each.

runs:
  using: docker
  image: Dockerfile # a release names its published image here instead
