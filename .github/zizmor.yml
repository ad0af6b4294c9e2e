# GitHub's own actions and storygate itself go by release tag. Any other action must be pinned to a commit.
rules:
  unpinned-uses:
    config:
      policies:
        actions/*: ref-pin
        your-org/storygate: ref-pin
        "*": hash-pin
  # Every pull request needs the model keys, so an environment would protect nothing, and would log a deployment each time.
  secrets-outside-env:
    ignore: [storygate.yml, sharded.yml]
  # The schedule calls the gate's own workflow, in the same repository. Listing the keys would mean keeping three lists.
  secrets-inherit:
    ignore: [storygate-schedule.yml]
