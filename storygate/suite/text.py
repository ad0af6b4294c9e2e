"""Committed files as text."""

import json
import posixpath

from storygate.changes.git import Snapshot
from storygate.errors import StorygateError


def refuse_lfs_pointer(name: str, data: bytes) -> None:
    if data.startswith(b"version https://git-lfs.github.com/spec/"):
        raise StorygateError(
            f"{name} is a Git LFS pointer: the commit doesn't hold the file itself. Take it out of LFS with "
            "`git lfs untrack` and `git add --renormalize`, then commit it."
        )


def decode(name: str, data: bytes) -> str:
    refuse_lfs_pointer(name, data)
    try:
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise StorygateError(
            f"{name}, line {line}: the text is not UTF-8, and its encoding can't be known for sure. "
            'Save it as UTF-8 (in Excel, "CSV UTF-8").'
        ) from None


def slip_in(line: str) -> str | None:
    """Advice for a line that doesn't parse because of something that pasting leaves behind."""
    if line.startswith("```"):
        return "Remove the ``` lines round the text."
    if "\xa0" in line:
        return "The line has a no-break space, as text from a web page does. Retype its spaces."
    return None


def read_text(snapshot: Snapshot, path: str) -> str | None:
    data = snapshot.read(path)
    return None if data is None else decode(path, data)


def beside(folder: str, path: str) -> str:
    """A path that a file in `folder` names, from the repository's root."""
    return posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))
