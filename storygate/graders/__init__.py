"""Turns an output into scores."""
