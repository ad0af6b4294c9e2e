"""Reads a patch as replacements of whole lines, and carries them to another version of the file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

_FILE = re.compile(r"^diff --git .*\n", re.MULTILINE)
_HUNK = re.compile(r"^@@ -(\d+)(,0)?[ ,].*\n", re.MULTILINE)


@dataclass(frozen=True)
class Replacement:
    start: int  # the first old line, from 1. With no old lines, the new ones go before this line
    old: list[str]
    new: list[str]

    @property
    def end(self) -> int:
        """The line after the old ones."""
        return self.start + len(self.old)


def replacements_by_file(patch: str) -> list[list[Replacement]]:
    """For each file of a patch by git, in its order."""
    return [list(_replacements(part)) for part in _FILE.split(patch)[1:]]


def _replacements(file_patch: str) -> Iterator[Replacement]:
    _, *parts = _HUNK.split(file_patch)
    for first, is_empty, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        number = int(first) + bool(is_empty)
        lines = [line for line in body.split("\n")[:-1] if not line.startswith("\\")]  # "No newline at end of file"
        for is_edited, group in groupby(lines, key=lambda line: line.startswith(("-", "+"))):
            run = list(group)
            old = [line[1:] for line in run if not line.startswith("+")]
            new = [line[1:] for line in run if not line.startswith("-")]
            if is_edited and old != new:
                yield Replacement(number, old, new)
            number += len(old)


def carried_over(replacement: Replacement, differences: Sequence[Replacement]) -> Replacement | None:
    """The same replacement in the file that `differences` lead to. None when they touch its lines."""
    shift = 0
    for difference in differences:
        if difference.end <= replacement.start:
            shift += len(difference.new) - len(difference.old)
        elif difference.start < replacement.end:
            return None
    return replace(replacement, start=replacement.start + shift)
