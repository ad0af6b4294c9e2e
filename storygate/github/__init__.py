"""The GitHub Actions entry point: events, the comment and the status."""
