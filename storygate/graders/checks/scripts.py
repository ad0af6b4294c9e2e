"""Works out which committed files a `command` check needs beside the output's."""

import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from storygate.changes.git import Snapshot
from storygate.suite.text import beside

_PATH = re.compile(r""""([^"\n]{1,300})"|'([^'\n]{1,300})'""")
_BARE = re.compile(r"[\w./@+-]+")
# These come from PATH: `test -f a.js` does not name a folder called test.
_PROGRAM = re.compile(r"(?:^|[;&|(!\n])\s*[\w-]+(?=\s|$)")
_SCRIPTS = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl")
_IMPORTED_AS = ("", ".py", ".js", ".ts")


def within(path: str, folder: str) -> bool:
    return PurePosixPath(path).is_relative_to(folder)


class Scripts:
    """Paths run from the repository's root."""

    def __init__(self, line: str, snapshot: Snapshot, folder: str, expected: Collection[str]) -> None:
        """`expected` names the files that checks pick from the output. Committed namesakes never stand in for them."""
        self._snapshot, self._folder = snapshot, folder
        self._expected = {beside(folder, name) for name in expected}
        words = set(_words(_PROGRAM.sub(" ", line)))
        words |= {f"{module.replace('.', '/')}.py" for module in re.findall(r"-m\s+([\w.]+)", line)}
        named = {beside(folder, word) for word in words} - self._expected
        folders = {path for path in named if self._can_lend(path) and self._under(path)}
        self.files = self._with_helpers(named & snapshot.blobs.keys())
        lent = self.files | folders | set(filter(self._can_lend, map(posixpath.dirname, self.files)))
        self.links = {path for path in lent if not any(within(path, other) for other in lent - {path})}
        self.files |= {file for path in folders for file in self._under(path)}

    def _with_helpers(self, named: set[str]) -> set[str]:
        """The named files, and the files in or under a script's folder that it names in turn."""
        found, waiting = set(named), list(named)
        while waiting:
            script = waiting.pop()
            if not script.endswith(_SCRIPTS) and "." in posixpath.basename(script):
                continue
            home = posixpath.dirname(script)
            text = (self._snapshot.read(script) or b"").decode(errors="replace")
            mentioned = {
                beside(start, word.lstrip("/") + ending)
                for word in set(_words(text))
                for start in (home, self._folder)
                for ending in _IMPORTED_AS
            }
            helpers = {path for path in mentioned & self._snapshot.blobs.keys() if within(path, home)}
            waiting += helpers - found - self._expected
            found |= helpers - self._expected
        return found

    def _can_lend(self, folder: str) -> bool:
        return not any(within(path, folder) for path in (self._folder, *self._expected))

    def _under(self, folder: str) -> list[str]:
        return [path for path in self._snapshot.blobs if path.startswith(f"{folder}/")]


def _words(text: str) -> Iterator[str]:
    yield from _BARE.findall(text)
    yield from (double or single for double, single in _PATH.findall(text))
