"""Finds the model calls in an app's source, and the functions that lead to them. Nothing here runs the app."""
