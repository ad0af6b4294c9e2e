"""Borrowed packages are the same on both sides, so a change of packages goes unmeasured without `setup`."""

import posixpath
import re

from storygate.changes.git import Snapshot
from storygate.suite.config import Generate

_LOCK = re.compile(
    r"package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|(yarn|bun|uv|poetry|pdm|Pipfile)\.lockb?"
    r"|pylock.*\.toml|requirements.*\.txt"
)


def lock_warning(base: Snapshot, head: Snapshot, folder: str, settings: Generate) -> str | None:
    """What to tell the reviewer when the lock files above the app's code differ between the sides."""
    if settings.setup or settings.is_template:
        return None
    code = posixpath.normpath(posixpath.join("/", folder, settings.prompt or settings.pipeline or "command"))
    edited = sorted(
        path
        for path in {path for path, _ in base.blobs.items() ^ head.blobs.items()}
        if _LOCK.fullmatch(posixpath.basename(path))
        and code.startswith(posixpath.join("/", posixpath.dirname(path), ""))
    )
    if not edited:
        return None
    return (
        f"The lock file differs between the sides ({', '.join(edited)}), but both ran with the packages that are "
        "installed now. To give each side its own, add `generate.setup`, such as `npm ci`."
    )
