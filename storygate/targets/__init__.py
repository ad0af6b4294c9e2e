"""Turns a case into an output, through the app's own prompt code."""
