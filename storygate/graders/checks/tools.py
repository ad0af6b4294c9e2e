"""`calls` and `not_calls`."""

from collections.abc import Sequence

from storygate.gateway.messages import ToolCall
from storygate.graders.checks.data import same
from storygate.graders.checks.fault import Fault, excerpt
from storygate.suite.checks import ExpectedCall
from storygate.targets.trace import Trace


class CallsTest:
    def __init__(self, expected: Sequence[ExpectedCall]) -> None:
        self._expected = expected

    async def fault(self, text: str, trace: Trace) -> Fault | None:
        if not (problem := self._problem(trace.tool_calls)):
            return None
        made = excerpt(", ".join(map(str, trace.tool_calls)), 300) or "none"
        return Fault(f"{problem} The calls: {made}.")

    def _problem(self, calls: Sequence[ToolCall]) -> str | None:
        if calls and not self._expected:
            return "No tool should be called."
        later_calls = iter(calls)
        for expected in self._expected:
            if not any(_fits(call, expected) for call in later_calls):
                too_early = any(_fits(call, expected) for call in calls)
                return f"`{expected}` was not called{' in that order' if too_early else ''}."
        return None


class NotCallsTest:
    def __init__(self, forbidden: Sequence[ExpectedCall]) -> None:
        self._forbidden = forbidden

    async def fault(self, text: str, trace: Trace) -> Fault | None:
        for call in trace.tool_calls:
            if any(_fits(call, forbidden) for forbidden in self._forbidden):
                return Fault(f"`{excerpt(str(call), 200)}` was called.")
        return None


def _fits(call: ToolCall, expected: ExpectedCall) -> bool:
    if call.name != expected.name:
        return False
    return not expected.arguments or same(call.arguments, expected.arguments, more_keys=True)
