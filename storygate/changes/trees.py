"""A snapshot's files in a temporary folder. The checkout is never touched."""

import tempfile
import threading
from pathlib import Path

from storygate.changes.git import Snapshot

_locks: dict[Path, threading.Lock] = {}


def export_tree(snapshot: Snapshot) -> Path:
    """The snapshot's files, written once however many threads ask."""
    tree = snapshot.repository.scratch.resolve() / "trees" / snapshot.tree[:16]
    with _locks.setdefault(tree, threading.Lock()):
        if not tree.exists():
            tree.parent.mkdir(exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=tree.parent))
            env = {"GIT_INDEX_FILE": f"{draft}.index"}
            snapshot.repository.git("read-tree", "--no-sparse-checkout", snapshot.tree, env=env)
            snapshot.repository.git("checkout-index", "--all", f"--prefix={draft}/", env=env)
            draft.rename(tree)
    return tree
