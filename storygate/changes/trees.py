"""A snapshot's files in a temporary folder. The checkout is never touched."""

import os
import tempfile
import threading
from pathlib import Path

from storygate.changes.git import OWN_INDEX, Snapshot

_WORKERS = f"checkout.workers={max(1, (os.cpu_count() or 1) // 2)}"  # both sides are written at once
_locks: dict[Path, threading.Lock] = {}


def export_tree(snapshot: Snapshot) -> Path:
    """The snapshot's files, written once however many threads ask. The folder is shared, so only read it."""
    tree = snapshot.repository.scratch.resolve() / f"tree-{snapshot.tree}"
    done = tree.with_suffix(".done")
    with _locks.setdefault(tree, threading.Lock()):
        if not done.exists():
            write_tree(snapshot, tree)
            done.touch()
    return tree


def write_tree(snapshot: Snapshot, tree: Path) -> list[str]:
    """Write the files into `tree`. Returns the submodules left empty, because the clone lacks their commit."""
    repository = snapshot.repository
    tree.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=repository.scratch) as scratch:

        def git(*args: str) -> str:
            return repository.git(*OWN_INDEX, "-c", _WORKERS, *args, env={"GIT_INDEX_FILE": f"{scratch}/index"})

        git("read-tree", "--no-sparse-checkout", snapshot.tree)
        git("checkout-index", "--all", "--force", f"--prefix={tree}/")
    for path in snapshot.links:
        _keep_inside(tree / path, repository.root, tree)
    empty = []
    for path in sorted(snapshot.submodules):
        with snapshot.submodule(path) as inner:
            empty += [f"{path}/{nested}" for nested in write_tree(inner, tree / path)] if inner else [path]
    return empty


def _keep_inside(link: Path, checkout: Path, tree: Path) -> None:
    """A committed link that spells out the checkout's path would show one side the other's file."""
    if link.is_symlink() and (target := link.readlink()).is_relative_to(checkout):
        link.unlink()
        link.symlink_to(tree / target.relative_to(checkout))
