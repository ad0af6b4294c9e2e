"""What is measured, and what may block: base's suite, with head's additions beside it."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from storygate.changes.git import Snapshot
from storygate.hashing import digest
from storygate.result import SideName, Waiting
from storygate.suite.cases import Case
from storygate.suite.config import Axis, TaughtBy
from storygate.suite.load import Suite, teaches
from storygate.suite.text import beside

Ungated = Literal["added", "newly_taught"]


@dataclass(frozen=True)
class Pairing:
    """One case as the ruler has it, and as head's generator gets it."""

    case: Case
    for_head: Case
    ungated: Ungated | None = None

    def at(self, side: SideName) -> Case:
        return self.for_head if side == "head" else self.case


def fingerprint(suite: Suite) -> str:
    settings = suite.config.model_dump(mode="json", exclude={"generate", "watch", "cases"}, exclude_defaults=True)
    lessons = [case.taught_by and case.taught_by.model_dump() for case in suite.cases]
    return digest(settings, [(case.id, case.fields) for case in suite.cases], lessons)


class Ruler:
    def __init__(self, suite: Suite, proposed: Suite, base: Snapshot | None) -> None:
        """`proposed` is head's suite. Without a base commit, head's own files say what is taught."""
        self.suite, self.proposed = suite, proposed
        self.waiting: list[Waiting] = []
        self.lost_lesson_files: set[str] = set()
        self._base = base or proposed.snapshot
        self._taught = functools.cache(self._taught_at)
        self.axes: dict[str, Axis] = {}
        self.newly_taught: dict[str, Axis] = {}
        self.added: dict[str, Axis] = {}
        for name, axis in (proposed.config.axes | suite.config.axes).items():
            if taught := self._stage("axis", name, axis.taught_by):
                known = self.axes if name in suite.config.axes else self.added
                (self.newly_taught if taught == "head" else known)[name] = axis
        self.pairings = list(self._pair_cases())

    def _taught_at(self, lesson: TaughtBy) -> Literal["base", "head"] | None:
        if teaches(self._base, self.suite.folder, lesson):
            return "base"
        folder, head = self.proposed.folder, self.proposed.snapshot
        if head.read(beside(folder, lesson.file)) is None:
            self.lost_lesson_files.add(lesson.file)
        return "head" if teaches(head, folder, lesson) else None

    def _stage(self, kind: Literal["axis", "case"], name: str, lesson: TaughtBy | None) -> str | None:
        if lesson is None:
            return "base"
        if not (taught := self._taught(lesson)):
            self.waiting.append(Waiting(kind=kind, name=name, file=lesson.file, text=lesson.text))
        return taught

    def _pair_cases(self) -> Iterator[Pairing]:
        unmatched = {case.id: case for case in self.proposed.cases}
        twins = {case.id: unmatched.pop(case.id, None) for case in self.suite.cases}
        # A case without an id can get another name when it gains a field, so it is also known by its old fields.
        columns = list(dict.fromkeys(name for case in self.suite.cases for name in case.fields))
        by_fields = {digest([case.fields.get(name) for name in columns]): case.id for case in unmatched.values()}
        for case in self.suite.cases:
            twin = twins[case.id] or unmatched.pop(by_fields.get(digest([*map(case.fields.get, columns)]), ""), case)
            if taught := self._stage("case", case.id, case.taught_by):
                yield Pairing(case, case.extended_by(twin), None if taught == "base" else "newly_taught")
        for case in unmatched.values():
            if self._stage("case", case.id, case.taught_by):
                yield Pairing(case, case, "added")

    @property
    def gated(self) -> list[Pairing]:
        return [pairing for pairing in self.pairings if not pairing.ungated]

    @property
    def proposed_axes(self) -> dict[str, Axis]:
        axes = self.proposed.config.axes
        return {name: axis for name, axis in axes.items() if not axis.taught_by or self._taught(axis.taught_by)}
