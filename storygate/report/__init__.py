"""Turns a result into text and pages."""
