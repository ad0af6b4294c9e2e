"""The edits between two snapshots, and head's tree with any of them reverted."""

import contextlib
from collections.abc import Collection, Iterable

from storygate.changes.edits import EditedFile
from storygate.changes.git import Snapshot
from storygate.python_source import parse_python
from storygate.result import Edit

_LARGEST_FILE = 2_000_000


class Mixtures:
    def __init__(self, base: Snapshot, head: Snapshot, paths: Iterable[str]) -> None:
        """Only text files are split. Any other stays as head has it in every mixture."""
        self._head = head
        self._files: list[EditedFile] = []
        wanted = sorted(set(paths) - {*base.links, *head.links, *base.submodules, *head.submodules})
        moved = base.renames(head) if any(path not in base.blobs for path in wanted) else {}
        old_names = {path: moved.get(path, path) for path in wanted if path not in moved.values()}
        edited = [path for path, old in old_names.items() if base.blobs.get(old) != head.blobs.get(path)]
        before = base.read_blobs([old_names[path] for path in edited if old_names[path] in base.blobs])
        after = head.read_blobs([path for path in edited if path in head.blobs])
        for path in edited:
            old, new = before.get(old_names[path], b""), after.get(path, b"")
            if max(len(old), len(new)) <= _LARGEST_FILE and b"\0" not in old + new:
                with contextlib.suppress(UnicodeDecodeError):
                    self._files.append(EditedFile(path, old.decode(), new.decode(), head.repository))
        self.edits: list[Edit] = [edit for file in self._files for edit in file.edits]

    def without(self, reverted: Collection[int]) -> Snapshot:
        """`reverted` holds places in `edits`."""
        return self._head.with_files({path: text.encode() for path, text in self._texts(reverted).items()})

    def patch(self, reverted: Collection[int]) -> str:
        """What `git apply` needs, at head, to revert those edits."""
        return self._head.diff(self.without(reverted), list(self._texts(reverted)))

    def breaks_python(self, reverted: Collection[int]) -> bool:
        """Whether a file that parses at head no longer does. That is far quicker to learn than by running it."""
        texts = self._texts(reverted)
        edited = (file for file in self._files if file.path in texts and file.path.endswith(".py"))
        return any(not parse_python(texts[file.path]) and parse_python(file.text(())) for file in edited)

    def _texts(self, reverted: Collection[int]) -> dict[str, str]:
        texts, first = {}, 0
        for file in self._files:
            if own := {number - first for number in reverted if first <= number < first + len(file.edits)}:
                texts[file.path] = file.text(own)
            first += len(file.edits)
        return texts
