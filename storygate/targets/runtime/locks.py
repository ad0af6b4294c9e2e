"""Borrowed packages are the same on both sides, so a change of packages goes unmeasured without `setup`."""

import posixpath
import re

from storygate.changes.git import Snapshot
from storygate.suite.config import Generate

_LOCK = re.compile(
    r"(?<![^/])(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|(yarn|bun|uv|poetry|pdm|Pipfile)\.lockb?"
    r"|pylock[^/]*\.toml|requirements([^/]*|/[^/]+)\.txt|go\.sum|Cargo\.lock|Gemfile\.lock|composer\.lock)$"
)
_LOCK_ENDINGS = (".json", ".yaml", ".lock", ".lockb", ".toml", ".txt", ".sum")  # a far quicker first test


def lock_files(snapshot: Snapshot, folder: str, settings: Generate) -> set[str]:
    """Those beside the app's code, or above it."""
    if settings.is_template:
        return set()
    code = posixpath.normpath(posixpath.join("/", folder, settings.entry or "command"))
    found = ((path, _LOCK.search(path)) for path in snapshot.blobs if path.endswith(_LOCK_ENDINGS))
    return {path for path, lock in found if lock and code.startswith(f"/{path[: lock.start()]}")}


def lock_warning(base: Snapshot, head: Snapshot, folder: str, settings: Generate) -> str | None:
    """What to tell the reviewer when the lock files differ between the sides."""
    if settings.setup:
        return None
    locks = lock_files(base, folder, settings) | lock_files(head, folder, settings)
    edited = sorted(path for path in locks if base.blobs.get(path) != head.blobs.get(path))
    if not edited:
        return None
    return (
        f"The lock file differs between the sides ({', '.join(edited)}), but both ran with the packages that are "
        "installed now. To give each side its own, add `generate.setup`, such as `npm ci`."
    )
