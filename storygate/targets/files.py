"""Which files count as prompt files, when the requests themselves can't be known ahead."""

import re
from collections.abc import Iterable

from storygate.changes.git import Snapshot
from storygate.suite.text import beside


def watched(snapshot: Snapshot, folder: str, patterns: Iterable[str]) -> set[str]:
    """Patterns are read as in a .gitignore beside the config, and may climb out of its folder."""
    if not (lines := [_anchored(folder, pattern) for pattern in patterns]):
        return set()
    import pathspec

    return set(map(str, pathspec.GitIgnoreSpec.from_lines(lines).match_files(snapshot.blobs)))


def _anchored(folder: str, pattern: str) -> str:
    sign, glob = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    at_any_depth = "/" not in glob.rstrip("/") and glob.strip("./")
    path = beside(re.sub(r"[\[*?]", r"[\g<0>]", folder), f"**/{glob}" if at_any_depth else glob.lstrip("/"))
    return f"{sign}/{'**' if path == '.' else path}"


def named_in(snapshot: Snapshot, folder: str, line: str) -> set[str]:
    """The committed files that a shell line names."""
    paths = (beside(folder, word) for word in re.findall(r"[\w./@+-]+", line))
    return {path for path in paths if path in snapshot.blobs}
