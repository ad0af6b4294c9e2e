"""Joins generating, grading and deciding into one run."""
