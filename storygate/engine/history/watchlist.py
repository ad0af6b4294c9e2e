"""The files behind one commit's requests. The walk passes over earlier commits until one touches them."""

import posixpath
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from storygate.changes.git import Snapshot
from storygate.changes.log import Commit
from storygate.targets.files import CODE


@dataclass(frozen=True, kw_only=True)
class Watchlist:
    snapshot: Snapshot
    paths: set[str]
    config: str
    has_everything: bool = False  # the app runs what `setup` built, from files that nobody can name

    def is_touched_by(self, commit: Commit) -> bool:
        return self.has_everything or self.config in commit.touched or bool(commit.touched & self.paths)

    def may_have_held(self, deleted: str) -> bool:
        """An app can't show that it used to read a file which is now gone. This quickly rules most such files out."""
        path = PurePosixPath(deleted)
        if posixpath.dirname(deleted) in self._folders or deleted.startswith(self._folders_of_data):
            return True
        return any(name in self._text for name in (path.stem, path.parent.name) if name)

    @cached_property
    def _folders(self) -> set[str]:
        return set(map(posixpath.dirname, self.paths))

    @cached_property
    def _folders_of_data(self) -> tuple[str, ...]:
        return tuple({f"{posixpath.dirname(path)}/" for path in self.paths if not path.endswith(CODE)})

    @cached_property
    def _text(self) -> str:
        """Where a file could be named."""
        paths = {self.config, *(path for path in self.paths if path.endswith(CODE))}
        contents = self.snapshot.read_blobs(list(paths & self.snapshot.blobs.keys()))
        return b"\n".join(contents.values()).decode(errors="replace")
