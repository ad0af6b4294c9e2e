"""Scores the commits of a branch under one ruler. Each commit is one more variant."""
