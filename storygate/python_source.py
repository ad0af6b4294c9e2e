"""Reads the app's Python without running it."""

import ast
import warnings


def parse_python(source: str | bytes) -> ast.Module | None:
    """None when it isn't valid Python."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about the app's code, such as its escapes
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None
