"""Makes the test for each kind of check."""

import json
from typing import TYPE_CHECKING

from storygate.changes.git import Snapshot
from storygate.graders.checks.answers import ContainsTest, EqualsTest, NotContainsTest, PartEqualsTest
from storygate.graders.checks.data import spelled_value
from storygate.graders.checks.fault import Test, excerpt
from storygate.graders.checks.shell_values import as_variables
from storygate.graders.checks.tools import CallsTest, NotCallsTest
from storygate.suite.checks import Check, as_text
from storygate.suite.text import beside
from storygate.suite.values import map_leaves

if TYPE_CHECKING:
    from storygate.graders.checks.commands import CommandTest


def name_of(check: Check) -> str:
    """From the check as it is written, so that it is the same for every case."""
    kind = check.kind()
    value = getattr(check, kind)
    if check.traces_to:
        return f"{check.property} traces_to {' or '.join(check.traces_to)}"
    if check.equals:
        value = excerpt(as_text(check.equals.value))
    elif isinstance(value, list):
        value = excerpt(", ".join(map(str, value)))
    return f"{kind} {value}" if value and isinstance(value, str) else kind


def expected_of(check: Check) -> str | None:
    """The value that a check wants, once its templates are filled. Not every kind names one."""
    if check.equals:
        value = check.equals.value
        return as_text(map_leaves(value, spelled_value) if isinstance(value, dict | list) else value)
    if check.contains:
        return as_text(check.contains if len(check.contains) > 1 else check.contains[0])
    if check.calls is not None:
        return ", ".join(map(str, check.calls)) or "no tool call"
    return None


class TestMaker:
    """Some kinds have a library of their own, which a suite without that kind never loads."""

    def __init__(self, snapshot: Snapshot, folder: str) -> None:
        self.files: set[str] = set()  # committed files that are part of the ruler
        self._snapshot, self._folder = snapshot, folder
        # These are slow to make, and most cases share them.
        self._commands: dict[object, CommandTest] = {}
        self._schemas: dict[object, Test] = {}

    def make(self, check: Check, *, name: str, picked_files: frozenset[str]) -> Test:
        """`check` has its templates filled. `picked_files` are those that the axis reads from an output."""
        if check.equals:
            equals = PartEqualsTest if check.path else EqualsTest
            return equals(check.equals.value, ignore_case=bool(check.ignore_case))
        if check.contains:
            return ContainsTest(check.contains)
        if check.not_contains:
            return NotContainsTest(check.not_contains)
        if check.calls is not None:
            return CallsTest(check.calls)
        if check.not_calls:
            return NotCallsTest(check.not_calls)
        if check.command:
            return self._command(check, name, picked_files)
        if check.property and check.traces_to:
            from storygate.graders.checks.tracing.rule import TraceTest

            return TraceTest(check.property, check.traces_to, check.file)
        if pattern := check.matches or check.not_matches:
            from storygate.graders.checks.patterns import PatternTest

            return PatternTest(pattern, name=name, wanted=check.matches is not None, timeout=check.timeout)
        return self._schema(check, name)

    def _command(self, check: Check, name: str, picked_files: frozenset[str]) -> Test:
        from storygate.graders.checks.commands import CommandTest

        line, variables = as_variables(str(check.command))
        if (key := (line, check.file, check.timeout, picked_files)) not in self._commands:
            self._commands[key] = CommandTest(
                line,
                name=name,
                file=check.file,
                timeout=check.timeout,
                snapshot=self._snapshot,
                folder=self._folder,
                expected=picked_files,
            )
            self.files |= self._commands[key].files
        return self._commands[key].with_variables(variables) if variables else self._commands[key]

    def _schema(self, check: Check, name: str) -> Test:
        from storygate.graders.checks.schemas import SchemaTest, parse_schema

        schema = check.json_schema
        if (key := (json.dumps(schema), check.timeout)) not in self._schemas:
            if isinstance(schema, str):
                self.files.add(path := beside(self._folder, schema))
                schema = parse_schema(path, self._snapshot.read(path))
            self._schemas[key] = SchemaTest(schema, name=name, timeout=check.timeout)
        return self._schemas[key]
