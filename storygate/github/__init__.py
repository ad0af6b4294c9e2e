"""The gate on GitHub Actions: events in, a comment and a status out."""
