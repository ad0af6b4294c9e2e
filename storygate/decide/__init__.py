"""Turns scores into a verdict. Pure: no I/O."""
