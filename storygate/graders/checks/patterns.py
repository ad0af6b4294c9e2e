"""`matches` and `not_matches`."""

import asyncio
import math

import regex

from storygate.errors import StorygateError
from storygate.graders.checks.fault import Fault, calls_beside, excerpt, line_at, too_slow
from storygate.targets.trace import Trace

DEFAULT_SECONDS = 2
_QUICK_SECONDS = 0.005
# Compiling unrolls counted repeats, with no time limit.
_MOST_REPEATS = 1_000_000


class PatternTest:
    def __init__(self, pattern: str, *, name: str, wanted: bool, timeout: float | None) -> None:
        self.name = name
        self._wanted, self._timeout = wanted, timeout or DEFAULT_SECONDS
        self._too_slow = False
        try:
            counts = [int(count) for count in regex.findall(r"\{(\d+)[,}]", pattern)]
            nested = [int(count) or 1 for count in regex.findall(r"\)\{(\d+)[,}]", pattern)]
            if max(counts, default=1) * math.prod(sorted(nested)[-3:]) > _MOST_REPEATS:
                raise ValueError("its repeat counts are too large")
            self._pattern = regex.compile(pattern, regex.MULTILINE)
        except (regex.error, ValueError, RecursionError) as error:
            raise StorygateError(f"The check `{self.name}` is not a usable regular expression: {error}.") from None

    async def fault(self, text: str, trace: Trace) -> Fault | None:
        found = await self._search(text)
        calls = calls_beside(text, trace)
        in_a_call = await self._search(calls) if calls and not found else None
        if self._wanted:
            return None if found or in_a_call else Fault(f"Nothing matches `{self._pattern.pattern}`.")
        if in_a_call:
            return Fault(f"`{excerpt(in_a_call[0])}` is not allowed, and is in a tool call.")
        return Fault(f"`{excerpt(found[0])}` is not allowed.", line_at(text, found.start())) if found else None

    async def _search(self, text: str) -> regex.Match[str] | None:
        """Nearly every search is over at once. Only a slow one is worth a thread."""
        try:
            return self._pattern.search(text, timeout=min(_QUICK_SECONDS, self._timeout))
        except (TimeoutError, MemoryError):
            return await asyncio.to_thread(self._search_patiently, text)

    def _search_patiently(self, text: str) -> regex.Match[str] | None:
        if not self._too_slow:
            try:
                return self._pattern.search(text, timeout=self._timeout, concurrent=True)
            except (TimeoutError, MemoryError):
                self._too_slow = True
        raise too_slow(self.name, self._timeout)
