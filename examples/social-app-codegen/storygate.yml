cases: cases.yml

generate:
  model: openai/gpt-5.4-mini
  system: prompts/system.md
  prompt: prompts/request.md

judge:
  model: anthropic/claude-sonnet-4-6

axes:
  # Every app, whether or not it shares anything.
  structure:
    checks:
      - {file: access.js, matches: '\bexport\s+default\b'}
      - {file: App.jsx, matches: '\bexport\s+default\b'}
      - {file: App.jsx, not_matches: '\b(localStorage|sessionStorage)\s*[.\[]'}

  sharing:
    taught_by: {file: prompts/system.md, text: followersOf}
    checks:
      - {file: access.js, matches: '\baudience\b'}
      - {file: access.js, property: followersOf, traces_to: [user.userHandle, user.handle]}
    traps:
      file: App.jsx
      catalog:
        no_share_control: >-
          Nothing on screen lets a person share an item with their followers: the control is absent, always
          disabled, or wired to nothing that saves.
        waits_for_follow_error: >-
          The app relies on an error from follow() to learn that a handle is unknown, private or refused.
          follow() never throws or rejects, so that branch can't run.
        followers_called_friends: >-
          Text on screen calls followers, or the people whom someone follows, "friends". Following is one-way.
        pending_shown_as_accepted: >-
          A follow whose status is "pending" is shown or counted as if it were accepted.
