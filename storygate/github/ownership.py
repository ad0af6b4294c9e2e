"""A container runs as root, and the runner can't clean up what root leaves in its folders."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def handing_back(workspace: Path, *folders: Path) -> Iterator[None]:
    """Afterwards, what root wrote in the workspace and the folders belongs to the workspace's owner."""
    owner = workspace.stat()
    if os.geteuid() != 0 or owner.st_uid == 0:
        yield
        return
    began = time.time() - 1  # file times run on a coarser clock
    folders = tuple(folder.resolve() for folder in folders)
    created = [str(path) for folder in folders for path in (folder, *folder.parents) if not path.exists()]
    try:
        yield
    finally:
        for path in [*created, *(path for folder in (workspace, *folders) for path in _under(folder))]:
            with contextlib.suppress(OSError):
                found = os.lstat(path)
                if found.st_uid == 0 and found.st_ctime >= began:
                    os.lchown(path, owner.st_uid, owner.st_gid)


def _under(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        yield from (f"{parent}/{name}" for name in folders + files)
