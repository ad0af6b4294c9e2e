"""Scores one output on a set of axes, with at most one judge call."""

import asyncio
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from storygate.errors import StorygateError
from storygate.gateway.client import Mode
from storygate.graders.judge import Judge, Trap
from storygate.graders.replies import Answer
from storygate.graders.words import Length
from storygate.redaction import redact
from storygate.result import Finding, Grade
from storygate.suite.cases import Case
from storygate.suite.config import Axis
from storygate.suite.load import Suite

if TYPE_CHECKING:
    from storygate.graders.checks.runner import Checks
    from storygate.targets.runtime.code import AppCode

FAILED, CAPPED, PASSED = 1, 3, 5


class Grader:
    def __init__(self, axes: dict[str, Axis], suite: Suite, app: Callable[[], "AppCode"]) -> None:
        """Scripts and functions come from `suite`'s commit, and `app` runs that commit's code."""
        self.axes, self.suite, self._app = axes, suite, app
        self._lengths = {name: Length(name, axis) for name, axis in axes.items() if axis.words}
        self._functions = {name: axis.score for name, axis in axes.items() if axis.score}
        self._checks: dict[str, Checks] = {}
        for name, axis in axes.items():
            if axis.checks:
                from storygate.graders.checks import runner

                self._checks[name] = runner.Checks(axis.checks, suite.snapshot, suite.folder)

    @property
    def needs_judge(self) -> bool:
        return any(axis.rubric or axis.traps for axis in self.axes.values())

    async def prepare(self, cases: Iterable[Case]) -> set[str]:
        """Find faults in the axes before anything is spent. Gives the files that are part of them."""
        for case in cases:
            for length in self._lengths.values():
                length.target(case)
        files = {path for checks in self._checks.values() for path in checks.files}
        for function in self._functions.values():
            await self._app().load(function)
        return files | (await self._app().loaded_files() if self._functions else set())

    async def grade(self, judge: Judge | None, case: Case, text: str, mode: Mode, turn: int = 0) -> dict[str, Grade]:
        grades = {name: length.grade(text, case) for name, length in self._lengths.items()}
        for name, function in self._functions.items():
            grades[name] = await self._scored(function, text, case)
        found = await asyncio.gather(*(checks.run(text) for checks in self._checks.values()))
        grades |= {name: _interlock(findings) for name, findings in zip(self._checks, found, strict=True)}

        rubrics = {name: axis.rubric for name, axis in self.axes.items() if axis.rubric}
        texts: dict[str | None, str] = {None: text} if rubrics else {}
        open_traps: dict[str, dict[str, Trap]] = {}
        for name, axis in self.axes.items():
            if axis.traps and not (name in grades and grades[name].findings):
                from storygate.graders.checks.files import pick_file

                file = axis.traps.file
                if (content := pick_file(text, file)) is None:
                    reason = "The output has no file of this name."
                    grades[name] = _interlock(
                        [Finding(kind="check", name=f"{file} is there", reason=reason, file=file)]
                    )
                else:
                    texts[file] = content
                    open_traps[name] = {trap: Trap(about, file) for trap, about in axis.traps.catalog.items()}
        if judge and texts:
            traps = {name: trap for catalog in open_traps.values() for name, trap in catalog.items()}
            answers = await judge.grade(case, texts, rubrics, traps, turn, mode)
            grades |= {name: Grade(score=answers[name].value, reason=answers[name].reason) for name in rubrics}
            grades |= {name: _interlock(_sprung(catalog, answers)) for name, catalog in open_traps.items()}
        return {name: grades[name] for name in self.axes}

    async def _scored(self, function: str, text: str, case: Case) -> Grade:
        returned = await self._app().call(function, [text, case.for_code], 0)
        score, reason = (
            (returned.get("score"), returned.get("reason")) if isinstance(returned, dict) else (returned, "")
        )
        if isinstance(score, bool) or not isinstance(score, int | float) or not 1 <= score <= 5:
            raise StorygateError(f"{function} gave {score!r:.60} for case `{case.id}`. Return a number from 1 to 5.")
        return Grade(score=round(score, 9), reason=redact(str(reason or "")))


def _sprung(catalog: dict[str, Trap], answers: dict[str, Answer]) -> list[Finding]:
    return [
        Finding(kind="trap", name=name, reason=answers[name].reason, file=trap.file)
        for name, trap in catalog.items()
        if answers[name].value
    ]


def _interlock(findings: list[Finding]) -> Grade:
    """The judge can lower a result and never raise it."""
    kinds = {finding.kind for finding in findings}
    return Grade(score=FAILED if "check" in kinds else CAPPED if kinds else PASSED, findings=findings)
