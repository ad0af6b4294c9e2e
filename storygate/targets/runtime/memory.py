"""Writing and removing a large tree is nearly all file-system work, which is far quicker in memory."""

import os
from pathlib import Path

from storygate.changes.git import Snapshot

IN_MEMORY = Path("/dev/shm")
MANY_FILES = 5000
_PAGE = 4096
_SPARE_BYTES = 1_000_000_000


def is_large(snapshot: Snapshot) -> bool:
    return len(snapshot.blobs) >= MANY_FILES


def room_in_memory(snapshot: Snapshot) -> bool:
    """Whether a large tree fits four times over. A container's /dev/shm is small, and runs no programs."""
    if not is_large(snapshot) or "TMPDIR" in os.environ or not os.access(IN_MEMORY, os.W_OK):
        return False
    system = os.statvfs(IN_MEMORY)
    return not system.f_flag & os.ST_NOEXEC and 4 * _size(snapshot) + _SPARE_BYTES < system.f_bavail * system.f_frsize


def _size(snapshot: Snapshot) -> int:
    """By the checkout's files: asking git for each size would open every object."""
    size, checkout = _PAGE * len(snapshot.blobs), str(snapshot.repository.root)
    for path in snapshot.blobs:
        try:
            size += os.lstat(f"{checkout}/{path}").st_size
        except OSError:
            continue  # only this side has it
    return size
