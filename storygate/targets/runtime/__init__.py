"""Runs the app's own code, at one commit, in child processes."""
