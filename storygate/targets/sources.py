"""The files behind a variant's requests. They decide when the requests themselves can't all be known ahead."""

import hashlib
from collections.abc import Collection, Iterable

from storygate.changes.git import Snapshot
from storygate.suite.cases import Case
from storygate.suite.text import beside
from storygate.targets.files import entries_behind, included_by, named_by_code, named_in, watched
from storygate.targets.imports import with_imports
from storygate.targets.runtime.locks import lock_files
from storygate.targets.variant import Variant

_LONGEST_PATH = 300


def within_reach(snapshot: Snapshot, folder: str, files: Iterable[str], cases: Iterable[Case]) -> set[str]:
    """These files, and all that their code imports or names, or that a case names."""
    code = with_imports(snapshot, map(snapshot.resolved, files))
    values = (value for case in cases for value in case.fields.values())
    texts = {value for value in values if isinstance(value, str) and len(value) < _LONGEST_PATH}
    return {*files, *code, *named_by_code(snapshot, folder, code, texts)}


class SourceFiles:
    def __init__(self, variant: Variant, *, watch: Collection[list[str]], ruler_files: Collection[str]) -> None:
        """`watch` has each config's patterns. `ruler_files` have their own hash, and are never source files."""
        self._variant, self._watch, self._ruler_files = variant, watch, set(ruler_files)
        self._known: dict[tuple[frozenset[str], bool], dict[str, str]] = {}

    def hashes(self, *, ran_whole: bool) -> dict[str, str]:
        """By path. Unless the code `ran_whole`, what it might yet read counts as well as what it has read."""
        opened = frozenset(self._variant.target.opened_files())
        if (opened, ran_whole) not in self._known:
            snapshot = self._variant.source.snapshot
            paths = opened | self.watched() | (set() if ran_whole else self._might_read(opened))
            entries = entries_behind(snapshot, paths) - self._ruler_files
            self._known[opened, ran_whole] = {path: snapshot.blobs[path] for path in entries} | self._built(opened)
        return self._known[opened, ran_whole]

    def watched(self) -> set[str]:
        source = self._variant.source
        return {path for patterns in self._watch for path in watched(source.snapshot, source.folder, patterns)}

    def _might_read(self, opened: Collection[str]) -> set[str]:
        source = self._variant.source
        snapshot, folder, settings = source.snapshot, source.folder, source.settings
        if settings.is_template:
            return included_by(snapshot, folder, opened)
        if settings.command and not opened and not any(self._watch):
            return set(snapshot.blobs)  # only Python and Node tell what they read
        files = {*opened, *named_in(snapshot, folder, f"{settings.command or ''} {settings.setup or ''}")}
        files |= {beside(folder, settings.entry)} if settings.entry else set()
        locks = lock_files(snapshot, folder, settings) if settings.setup else set()
        return within_reach(snapshot, folder, files, self._variant.cases.values()) | locks

    def _built(self, opened: Collection[str]) -> dict[str, str]:
        """What `setup` made, by its contents: git can't tell what went into it."""
        source = self._variant.source
        if not source.settings.setup or (root := source.code.root) is None:
            return {}
        built = [path for path in opened if path not in source.snapshot.blobs and (root / path).is_file()]
        contents = {path: (root / path).read_bytes().replace(bytes(root), b"") for path in built}
        return {path: hashlib.sha256(content).hexdigest() for path, content in contents.items()}
