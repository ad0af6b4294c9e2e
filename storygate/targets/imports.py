"""Follows imports by reading source. Loading a file misses those inside functions, and a command is never loaded.

It errs on the wide side: a file too many only starts a run that wasn't needed.
"""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator

from storygate.changes.git import Snapshot
from storygate.python_source import imports_in, parse_python

SCRIPTS = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
_SPECIFIER = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["'`]([^"'`\n]+)["'`]""")


def with_imports(snapshot: Snapshot, files: Iterable[str]) -> set[str]:
    found, unread = set(files), set(files)
    while sources := [path for path in unread if path.endswith((".py", *SCRIPTS)) and path in snapshot.blobs]:
        unread = set()
        for path, source in snapshot.read_blobs(sources).items():
            candidates = _python(path, source) if path.endswith(".py") else _script(path, source)
            unread |= {file for file in map(posixpath.normpath, candidates) if file in snapshot.blobs} - found
        found |= unread
    return found


def _roots(path: str) -> list[str]:
    """Where a name that isn't relative may start: any folder above the file, or its `src`."""
    parts = path.split("/")[:-1]
    return [posixpath.join("", *parts[:depth], inner) for depth in range(len(parts) + 1) for inner in ("", "src")]


def _python(path: str, source: bytes) -> Iterator[str]:
    tree = parse_python(source)
    for node in imports_in(tree) if tree else ():
        package, level = (node.module or "", node.level) if isinstance(node, ast.ImportFrom) else ("", 0)
        roots = [posixpath.join(path, *[".."] * level)] if level else _roots(path)
        for alias in node.names:
            parts = f"{package}.{alias.name}".strip(".").split(".")
            for stem in (posixpath.join(root, *parts[: end + 1]) for root in roots for end in range(len(parts))):
                yield from (f"{stem}.py", f"{stem}/__init__.py")


def _script(path: str, source: bytes) -> Iterator[str]:
    for specifier in _SPECIFIER.findall(source.decode(errors="replace")):
        if specifier.startswith("."):
            stems = [posixpath.join(path, "..", specifier)]
        else:  # from a tsconfig's baseUrl, or behind an alias such as @app/
            names = filter(None, (specifier, specifier.partition("/")[2]))
            stems = [posixpath.join(root, name) for name in names for root in _roots(path)]
        for stem in stems:
            bare = re.sub(r"\.[cm]?jsx?$", "", stem)  # TypeScript is imported under its compiled name
            yield from (stem, *(f"{bare}{index}{suffix}" for index in ("", "/index") for suffix in SCRIPTS))
