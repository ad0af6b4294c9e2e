"""Runs the checks of one axis on an output."""

import asyncio
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from storygate.changes.git import Snapshot
from storygate.errors import StorygateError
from storygate.graders.checks.answers import is_blank
from storygate.graders.checks.fault import Fault, Test
from storygate.graders.checks.files import versions
from storygate.graders.checks.filling import filled, own_checks
from storygate.graders.checks.json_parts import JsonPath, NotFound
from storygate.graders.checks.kinds import TestMaker, expected_of, name_of
from storygate.redaction import redact
from storygate.result import Finding
from storygate.suite.cases import Case
from storygate.suite.checks import Check
from storygate.suite.config import Axis
from storygate.targets.trace import Trace


@dataclass(frozen=True, kw_only=True)
class _CaseCheck:
    """A check with one case's values in it."""

    name: str
    check: Check
    path: JsonPath | None
    test: Test

    async def fault(self, trace: Trace) -> Fault | None:
        file = self.check.file
        texts = await asyncio.to_thread(versions, trace.text, file) if file else [trace.text]
        if not texts:
            return Fault(f"{file} is missing: no fenced block has that name.")
        for number, text in enumerate(texts, 1):
            if fault := await self._fault_in(text, trace):
                which = f" (In version {number} of the {len(texts)} that the output gives.)" if len(texts) > 1 else ""
                return replace(fault, reason=fault.reason + which)
        return None

    async def _fault_in(self, text: str, trace: Trace) -> Fault | None:
        if not self.path:
            return await self.test.fault(text, trace)
        try:
            part = self.path.read(text, as_json=self.check.kind() in ("equals", "json_schema"))
        except NotFound as problem:
            return Fault(str(problem))
        fault = await self.test.fault(part, trace)
        return replace(fault, line=None) if fault else None  # the part's lines are not the output's


class Checks:
    def __init__(self, name: str, axis: Axis, *, snapshot: Snapshot, folder: str) -> None:
        """`folder` is the config's, from the repository's root."""
        self._place, self._has_traps = f"axes.{name}.checks", axis.traps is not None
        self._own = axis.checks if isinstance(axis.checks, str) else None  # the template that names a case's own
        self._shared = _named(axis.checks, by_kind=False) if isinstance(axis.checks, list) else {}
        self._maker = TestMaker(snapshot, folder)
        self._by_case: dict[str, tuple[Case, list[_CaseCheck]]] = {}
        # A time limit is fair only to a check that has a core to run on.
        self._cores = asyncio.Semaphore(os.cpu_count() or 1)

    def prepare(self, cases: Sequence[Case]) -> set[str]:
        """Refuses a check that can't work. Gives the committed files that are part of the ruler."""
        used = {one.name for case in cases for one in self._of(case)}
        if cases and (unused := [name for name in self._shared if name not in used]):
            raise StorygateError(
                f"In {self._place}: the value of `{unused[0]}` is empty in every case, so it checks nothing. "
                "Fill it in, or remove the check."
            )
        return self._maker.files

    def expects_empty(self, case: Case) -> bool:
        checks = (one.check for one in self._of(case))
        return any(
            check.equals and is_blank(check.equals.value) and not check.given("file", "path") for check in checks
        )

    async def run(self, case: Case, trace: Trace) -> list[Finding]:
        """One finding for each check that fails."""
        findings: dict[str, Finding] = {}
        async with self._cores:
            for one in self._of(case):
                if one.name not in findings and (fault := await one.fault(trace)):
                    findings[one.name] = _finding(one, fault)
        return list(findings.values())

    def _of(self, case: Case) -> list[_CaseCheck]:
        """Base and head may each have a case of this id, with other values."""
        if case.id not in self._by_case or self._by_case[case.id][0] is not case:
            try:
                self._by_case[case.id] = (case, self._make(case))
            except StorygateError as error:
                names_the_case = f"case `{case.id}`" in str(error)
                where = self._place if names_the_case else f"{self._place}, for case `{case.id}`"
                raise StorygateError(f"In {where}: {error}") from None
        return self._by_case[case.id][1]

    def _make(self, case: Case) -> list[_CaseCheck]:
        written = _named(own_checks(self._own, case), by_kind=True) if self._own else self._shared
        checks = [(name, one) for name, check in written.items() for one in filled(check, case)]
        if not checks and not self._has_traps:
            raise StorygateError(
                "The case leaves nothing to check, so any output would pass. Fill in its value, or remove the case."
            )
        picked_files = frozenset(check.file for _, check in checks if check.file)
        return [
            _CaseCheck(
                name=name,
                check=check,
                path=JsonPath(check.path) if check.path else None,
                test=self._maker.make(check, name=name, picked_files=picked_files),
            )
            for name, check in checks
        ]


def _named(checks: Sequence[Check], *, by_kind: bool) -> dict[str, Check]:
    """A case's own checks are named by their kind alone, since their values differ from case to case."""
    named: dict[str, Check] = {}
    seen: Counter[str] = Counter()
    for check in checks:
        name = ": ".join(filter(None, [check.file, check.path, check.kind() if by_kind else name_of(check)]))
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = check
    return named


def _finding(one: _CaseCheck, fault: Fault) -> Finding:
    expected = expected_of(one.check)
    return Finding(
        kind="check",
        name=one.name,
        reason=redact(fault.reason),
        file=fault.file or one.check.file,
        line=fault.line,
        expected=None if expected is None else redact(expected),
    )
