"""Runs the checks of one axis on an output."""

import asyncio
import os
from collections import Counter
from collections.abc import Sequence

from storygate.changes.git import Snapshot
from storygate.graders.checks.fault import Fault, Test
from storygate.graders.checks.files import versions
from storygate.graders.checks.tools import CallsTest, NotCallsTest
from storygate.redaction import redact
from storygate.result import Finding
from storygate.suite.config import Check
from storygate.suite.text import beside
from storygate.targets.trace import Trace


class Checks:
    def __init__(self, checks: Sequence[Check], snapshot: Snapshot, folder: str) -> None:
        """`folder` is the config's, from the repository's root. A check that can't work is refused here."""
        self.files: set[str] = set()  # committed files that are part of the ruler
        self._snapshot, self._folder = snapshot, folder
        self._expected = {check.file for check in checks if check.file}
        # A time limit is fair only to a check that has a core to run on.
        self._cores = asyncio.Semaphore(os.cpu_count() or 1)
        self._tests: list[tuple[str, str | None, Test]] = []
        seen: Counter[str] = Counter()
        for check in checks:
            test = self._prepare(check)
            name = f"{check.file}: {test.name}" if check.file else test.name
            seen[name] += 1
            self._tests.append((name if seen[name] == 1 else f"{name} ({seen[name]})", check.file, test))

    async def run(self, trace: Trace) -> list[Finding]:
        """One finding for each check that fails."""
        async with self._cores:
            faults = [(name, file, await _fault(test, file, trace)) for name, file, test in self._tests]
        return [
            Finding(kind="check", name=name, reason=redact(fault.reason), file=fault.file or file, line=fault.line)
            for name, file, fault in faults
            if fault
        ]

    def _prepare(self, check: Check) -> Test:
        if check.calls:
            return CallsTest(check.calls)
        if check.not_calls:
            return NotCallsTest(check.not_calls)
        # Each of the other kinds has a library of its own, which a suite without that kind never loads.
        if check.command:
            from storygate.graders.checks.commands import CommandTest

            command = CommandTest(
                check.command, check.file, check.timeout, self._snapshot, self._folder, self._expected
            )
            self.files |= command.files
            return command
        if check.property and check.traces_to:
            from storygate.graders.checks.tracing.rule import TraceTest

            return TraceTest(check.property, check.traces_to, check.file)
        if pattern := check.matches or check.not_matches:
            from storygate.graders.checks.patterns import PatternTest

            return PatternTest(pattern, check.matches is not None, check.timeout)
        from storygate.graders.checks.schemas import SchemaTest, parse_schema

        if not isinstance(check.json_schema, str):
            return SchemaTest(check.json_schema, None, check.timeout)
        path = beside(self._folder, check.json_schema)
        self.files.add(path)
        return SchemaTest(parse_schema(path, self._snapshot.read(path)), check.json_schema, check.timeout)


async def _fault(test: Test, file: str | None, trace: Trace) -> Fault | None:
    texts = await asyncio.to_thread(versions, trace.text, file) if file else [trace.text]
    if not texts:
        return Fault(f"{file} is missing: no fenced block has that name.")
    for number, text in enumerate(texts, 1):
        if fault := await test.fault(text, trace):
            which = f" (In version {number} of the {len(texts)} that the output gives.)" if len(texts) > 1 else ""
            return Fault(fault.reason + which, fault.line, fault.file)
    return None
