"""The files under the config's folder, as the gate will see them."""

import contextlib
import functools
import itertools
import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from storygate.changes.git import Snapshot
from storygate.errors import StorygateError
from storygate.graders.checks.tracing.syntax import MOST_BYTES, Unproven
from storygate.scaffold.calls.graph import CallGraph
from storygate.scaffold.calls.outline import Module
from storygate.scaffold.calls.python import outline_python
from storygate.scaffold.calls.script import outline_script
from storygate.suite.text import beside, decode
from storygate.targets.files import CODE

# A file whose lines are longer than this allows is a bundler's work, and slow to read.
_LONGEST_MEAN_LINE, _LONGEST_PROMPT = 500, 50_000
_NOT_THE_APP = re.compile(
    r"(?:^|/)(?:\.|(?:node_modules|venv|site-packages|vendor|dist|build|docs?|tests?|__tests__|__mocks__)/|test_)"
    r"|\.(?:test|spec|d|min)\.|_test\.py$|conftest\.py$"
)


@dataclass(frozen=True)
class Project:
    """Paths run from `folder`."""

    snapshot: Snapshot
    folder: str

    @functools.cached_property
    def paths(self) -> list[str]:
        """The app's own files, without its tests and docs."""
        start = posixpath.join(self.folder, "")
        inside = (path.removeprefix(start) for path in self.snapshot.blobs if path.startswith(start))
        return [path for path in inside if not _NOT_THE_APP.search(path)]

    @property
    def code_paths(self) -> list[str]:
        return [path for path in self.paths if path.endswith(CODE)]

    def read(self, path: str) -> str:
        """Empty for a file that is missing, too large or not text."""
        with contextlib.suppress(StorygateError, OSError):
            if beside(self.folder, path) in self.snapshot.blobs and self._size(path) <= MOST_BYTES:
                return decode(path, self.file(path).read_bytes())
        return ""

    def file(self, path: str) -> Path:
        return self.snapshot.repository.root / beside(self.folder, path)

    def _size(self, path: str) -> int:
        return self.file(path).stat().st_size if self.file(path).is_file() else 0

    def free_path(self, wanted: str) -> str:
        """That path, or a numbered one like it when it is taken."""
        stem, ending = posixpath.splitext(wanted)
        paths = itertools.chain([wanted], (f"{stem}_{number}{ending}" for number in itertools.count(2)))
        return next(path for path in paths if not os.path.lexists(self.file(path)))

    def with_files(self, files: dict[str, str]) -> "Project":
        """As it will be once these are written. They go to git's scratch store, and not into the checkout."""
        contents = {beside(self.folder, path): text.encode() for path, text in files.items()}
        return Project(self.snapshot.with_files(contents), self.folder)

    def call_graph(self, also: str | None = None) -> tuple[CallGraph, list[str]]:
        """With the files that are too large or not valid. `also` is one more file to read, wherever it lies."""
        modules, unparsed = [], []
        for path in dict.fromkeys([*self.code_paths, *filter(None, [also])]):
            if module := self._outline(path):
                modules.append(module)
            else:
                unparsed.append(path)
        return CallGraph(modules), unparsed

    def _outline(self, path: str) -> Module | None:
        text = self.read(path)
        is_a_bundle = len(text) > _LONGEST_PROMPT + _LONGEST_MEAN_LINE * text.count("\n")
        if self._size(path) > MOST_BYTES or is_a_bundle:
            return None
        with contextlib.suppress(SyntaxError, ValueError, RecursionError, Unproven):
            return outline_python(path, text) if path.endswith(".py") else outline_script(path, text)
        return None
