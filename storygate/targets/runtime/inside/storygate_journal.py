"""Notes each file of the tree that this process opens. That covers imports of every kind, and data."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # this runs at every start, and typing is slow to import
if TYPE_CHECKING:
    from typing import Any


def _keep(tree: str, journal: str) -> None:
    descriptor, seen = os.open(journal, os.O_WRONLY | os.O_APPEND), set()

    def note(event: str, args: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect") and isinstance(args[0], (str, bytes, os.PathLike)):
            name = os.path.abspath(os.fsdecode(args[0]))  # noqa: PTH100
            if name not in seen and name.startswith(tree + os.sep):
                seen.add(name)
                os.write(descriptor, os.fsencode(f"{name}\0"))

    sys.addaudithook(note)


# At import, so that it happens once whether the guard or the host comes first.
if "STORYGATE_JOURNAL" in os.environ:
    _keep(os.environ["STORYGATE_TREE"], os.environ["STORYGATE_JOURNAL"])
