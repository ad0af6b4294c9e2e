"""Where one side's files are, and how its paths relate to the user's checkout."""

import contextlib
import itertools
import os
import re
import tempfile
import time
from pathlib import Path

from storygate.changes.git import GitError, Snapshot
from storygate.redaction import redact_message

INSIDE = Path(__file__).resolve().parent / "inside"
MANY_FILES = 5000
_MISSING = re.compile(r"No module named|Cannot find (module|package)|: (command )?not found|No such file|ENOENT")
_NO_SETTING = re.compile(
    r"(?i:environment variable|env var|validation errors? for \w*(Settings|Config)|secrets\.toml|st\.secrets)"
    r"|KeyError.*'[A-Z][A-Z\d]*_[A-Z\d_]+'|\b[A-Z\d_]+_(KEY|TOKEN|URL)\b.* (not set|missing|required|not found)"
)
_PYTHON_FRAMES = re.compile(r'Traceback \(most recent call last\):\n(?:(  File ".*\n)|  .*\n)*')
_NOISE = re.compile(r"^.*when running in bare mode\.\n", re.MULTILINE)  # Streamlit's, for each call outside its server
_INSTALLED = re.compile(r"/(node_modules|site-packages|__pycache__)/")
_LONGEST_MESSAGE, _LONGEST_LOG = 3000, 1500


class Tree:
    """Each AppCode has its own, since app code may write in it."""

    def __init__(self, snapshot: Snapshot, folder: str, side: str) -> None:
        self.snapshot, self.side = snapshot, side
        self.checkout = snapshot.repository.root.resolve()
        # A large tree is removed after the run has ended, so it has to outlast the run's scratch folder.
        self.is_large = len(snapshot.blobs) >= MANY_FILES
        parent = None if self.is_large else snapshot.repository.scratch
        self.home = Path(tempfile.mkdtemp(prefix="storygate-app-", dir=parent)).resolve()
        self.root = self.home / "tree" / (self.checkout.name or "app")
        self.cwd = self.root / folder
        # Not under `home`, whose path may be too long for a socket's.
        self.temporary = Path(tempfile.mkdtemp(prefix="sg-"))
        self.empty_submodules: list[str] = []
        self._started_at: int | None = None

    def note_start(self) -> None:
        """App code is about to run. What is written from the first such moment on is its doing."""
        self._started_at = self._started_at or time.time_ns()

    def was_written(self) -> bool:
        if self._started_at is None:
            return False
        for folder, _, names in itertools.chain(os.walk(self.temporary), os.walk(self.root)):
            for name in names:
                with contextlib.suppress(FileNotFoundError):
                    if os.lstat(f"{folder}/{name}").st_ctime_ns > self._started_at:
                        return True
        return False

    def upwards(self, folder: Path) -> list[Path]:
        """A folder of the tree, then its parents as far as the root."""
        return [path for path in (folder, *folder.parents) if path.is_relative_to(self.root)]

    def named(self, *names: str) -> list[Path]:
        """The project's files with one of these names, shallowest first."""
        paths = [Path(path) for path in self.snapshot.blobs if path.endswith(names)]
        found = [self.root / path for path in paths if path.name in names and "node_modules" not in path.parts]
        return sorted(found, key=lambda path: len(path.parts))

    def in_checkout(self, path: Path) -> Path:
        return self.checkout / path.relative_to(self.root)

    def counterpart(self, path: Path) -> Path | None:
        """This side's version of a path in the checkout. None for any other path."""
        if path.is_relative_to(self.checkout) and not path.is_relative_to(self.home):
            return self.root / path.relative_to(self.checkout)
        return None

    def is_ignored(self, path: Path) -> bool:
        """Whether a path in the checkout is kept out of git, and so belongs to neither side."""
        try:
            self.snapshot.repository.git("check-ignore", "--quiet", "--", str(path))
        except GitError:
            return False
        return True

    def journal(self, purpose: str) -> Path:
        """Children append to it each file that they open, and a NUL."""
        file = self.snapshot.repository.scratch / f"{self.home.name}.{purpose}"
        file.touch()
        return file

    def opened_files(self, purpose: str) -> set[str]:
        """From the repository's root: each file by the name that opened it, and by its own when that was a link."""
        names = {os.fsdecode(name) for name in self.journal(purpose).read_bytes().split(b"\0") if name}
        inside = f"{self.root}/"
        paths = {path for name in names for path in (name, os.path.realpath(name)) if path.startswith(inside)}
        return {path.removeprefix(inside) for path in paths if not _INSTALLED.search(path.removeprefix(str(self.root)))}

    def explain(self, what: str, log: str = "") -> str:
        """A failure in the user's terms: the side, paths from the repository's root, and the likely fix."""
        lines = [f"At {self.side}, {self._tidy(what)[:_LONGEST_MESSAGE]}"]
        if printed := _NOISE.sub("", self._tidy(log)).strip():
            lines.append(f"It printed:\n{printed[-_LONGEST_LOG:]}")
        if _NO_SETTING.search(what):
            lines.append(
                "App code sees only the variables that `generate.env` lists, and no file that git ignores, such as "
                ".env. Set the variable where storygate runs, and list its name there. Any value will do for one that "
                "the cases never use. A file of settings can be written by `generate.setup`."
            )
        elif _MISSING.search(what + log):
            lines.append(
                "App code runs in the config's folder, among the files that git tracks, with the packages that are "
                "already installed. "
                "If this needs an install or a build, do that first, or give it as `generate.setup`."
            )
            if self.empty_submodules:
                lines.append(
                    f"This clone lacks {self.side}'s commit of the submodule {', '.join(self.empty_submodules)}. "
                    "Fetch submodules with their history."
                )
        return "\n".join(lines)

    def _tidy(self, text: str) -> str:
        for root in (self.root.as_uri(), str(self.root)):
            text = text.replace(f"{root}/", "").replace(root, ".")
        return redact_message(_PYTHON_FRAMES.sub(lambda frames: (frames[1] or "").lstrip(), text))
