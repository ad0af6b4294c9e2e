"""`equals`, `contains` and `not_contains`."""

import contextlib
import re
from collections.abc import Sequence
from typing import Any

from storygate.graders.checks.data import Cell, comparable, same
from storygate.graders.checks.fault import Fault, calls_beside, excerpt
from storygate.graders.checks.json_parts import NotFound, bare_json, find_json
from storygate.plain_text import listed
from storygate.suite.checks import as_text
from storygate.targets.trace import Trace

_FENCES = ("```", "~~~")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# As spreadsheets show numbers: `1,250`, `$5` or `20%`. Countries read these differently, so none is guessed.
_FORMATTED = re.compile(r"-?[$€£][\d.,]+|-?[\d.]+[,\s%€][\d.,\s%€]*")


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


class EqualsTest:
    """For an output that is read as it stands. It may be plain text, or JSON."""

    def __init__(self, wanted: Any, *, ignore_case: bool) -> None:
        self._wanted, self._ignore_case = wanted, ignore_case

    async def fault(self, text: str, trace: Trace) -> Fault | None:
        with contextlib.suppress(NotFound):
            if self._holds(text.strip(), trace):
                return None
        if not text.strip():
            return Fault("It is empty.")
        reason = f"It is `{excerpt(text)}`."
        if _NUMBER.fullmatch(text.strip()) and type(self._wanted) is str and _FORMATTED.fullmatch(self._wanted):
            reason += " The expected value counts as text. If it is a number, type it with no separator or unit."
        return Fault(reason)

    def _holds(self, text: str, trace: Trace) -> bool:
        wanted = self._wanted.value if isinstance(self._wanted, Cell) else self._wanted
        if is_blank(wanted) and (not text or not trace.output.strip()):  # with no output, `text` is the tool calls
            return True
        if same(text, as_text(wanted).strip(), ignore_case=self._ignore_case or isinstance(wanted, bool)):
            return True
        if isinstance(wanted, str):
            if not wanted.lstrip().startswith(("{", "[")):
                return False  # so `3.1` is not `3.10`, and a label in quotes is not that label
            wanted = bare_json(wanted)
        is_one_block = text.startswith(_FENCES) and text.endswith(_FENCES)
        return same(find_json(text) if is_one_block else bare_json(text), wanted, ignore_case=self._ignore_case)


class PartEqualsTest(EqualsTest):
    """For the part that `path` picks, which comes as JSON."""

    def _holds(self, text: str, trace: Trace) -> bool:
        actual, wanted = bare_json(text), self._wanted
        if isinstance(actual, str):
            actual = actual.strip()
            wanted = wanted.strip() if isinstance(wanted, str) and not isinstance(wanted, Cell) else wanted
        elif type(wanted) is str:  # exports put numbers in quotes, and a cell holds an object as text
            wanted = bare_json(wanted)
        return same(actual, wanted, ignore_case=self._ignore_case)


class ContainsTest:
    def __init__(self, phrases: Sequence[str]) -> None:
        self._phrases = phrases

    async def fault(self, text: str, trace: Trace) -> Fault | None:
        """Calls beside the output don't count, or a search for a fact would pass for telling it."""
        found = _occurring(self._phrases, text)
        if missing := [phrase for phrase in self._phrases if phrase not in found]:
            return Fault(f"It lacks {_quoted(missing)}.")
        return None


class NotContainsTest:
    def __init__(self, phrases: Sequence[str]) -> None:
        self._phrases = phrases

    async def fault(self, text: str, trace: Trace) -> Fault | None:
        for place, searched in (("It", text), ("A tool call", calls_beside(text, trace))):
            if found := _occurring(self._phrases, searched):
                return Fault(f"{place} contains {_quoted(sorted(found))}.")
        return None


def _occurring(phrases: Sequence[str], text: str) -> set[str]:
    text = comparable(text, ignore_case=True)
    return {phrase for phrase in phrases if comparable(phrase, ignore_case=True) in text}


def _quoted(phrases: Sequence[str]) -> str:
    return listed([f"`{excerpt(phrase)}`" for phrase in phrases], 5)
