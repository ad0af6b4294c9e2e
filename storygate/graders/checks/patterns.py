"""`matches` and `not_matches`."""

import asyncio
import math

import regex

from storygate.errors import StorygateError
from storygate.graders.checks.fault import Fault, excerpt, line_at
from storygate.targets.trace import Trace

DEFAULT_SECONDS = 2
# Compiling unrolls counted repeats, with no time limit.
_MOST_REPEATS = 1_000_000


class PatternTest:
    def __init__(self, pattern: str, wanted: bool, timeout: float | None) -> None:
        self.name = f"{'matches' if wanted else 'not_matches'} {pattern}"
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
        found = await asyncio.to_thread(self._search, text)
        if not found and text == trace.output and trace.tool_calls:  # a call beside a sentence must not slip past
            text = trace.calls_as_text
            found = await asyncio.to_thread(self._search, text)
        if self._wanted:
            return None if found else Fault(f"Nothing matches `{self._pattern.pattern}`.")
        return Fault(f"`{excerpt(found[0])}` is not allowed.", line_at(text, found.start())) if found else None

    def _search(self, text: str) -> regex.Match[str] | None:
        if not self._too_slow:
            try:
                return self._pattern.search(text, timeout=self._timeout, concurrent=True)
            except (TimeoutError, MemoryError):
                self._too_slow = True
        raise StorygateError(
            f"The check `{self.name}` timed out after {self._timeout:g} s on one output. "
            "Remove nested repeats such as (a+)+ from the pattern, or raise the check's `timeout`."
        )
