"""Reads the app's Python without running it."""

import ast
import warnings
from collections.abc import Iterator


def parse_python(source: str | bytes) -> ast.Module | None:
    """None when it isn't valid Python."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about the app's code, such as its escapes
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None


def imports_in(tree: ast.Module) -> Iterator[ast.Import | ast.ImportFrom]:
    """At any depth, outermost first. Most of a tree is expressions, which hold none."""
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield node
        nodes += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
