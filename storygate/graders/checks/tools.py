"""`calls` and `not_calls`."""

import json
from collections.abc import Sequence

from pydantic import JsonValue

from storygate.gateway.messages import ToolCall
from storygate.graders.checks.fault import Fault, excerpt
from storygate.suite.config import ExpectedCall
from storygate.targets.trace import Trace


class CallsTest:
    def __init__(self, expected: Sequence[ExpectedCall]) -> None:
        self.name = f"calls {', '.join(map(_shown, expected))}"
        self._expected = expected

    async def fault(self, text: str, trace: Trace) -> Fault | None:
        later_calls = iter(trace.tool_calls)
        for expected in self._expected:
            if not any(_fits(call, expected) for call in later_calls):
                made = excerpt(", ".join(map(str, trace.tool_calls)), 300) or "none"
                in_order = " in that order" if any(_fits(call, expected) for call in trace.tool_calls) else ""
                return Fault(f"`{_shown(expected)}` was not called{in_order}. The calls: {made}.")
        return None


class NotCallsTest:
    def __init__(self, forbidden: Sequence[ExpectedCall]) -> None:
        self.name = f"not_calls {', '.join(map(_shown, forbidden))}"
        self._forbidden = forbidden

    async def fault(self, text: str, trace: Trace) -> Fault | None:
        for call in trace.tool_calls:
            if any(_fits(call, forbidden) for forbidden in self._forbidden):
                return Fault(f"`{excerpt(str(call), 200)}` was called.")
        return None


def _shown(call: ExpectedCall) -> str:
    return f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})" if call.arguments else call.name


def _fits(call: ToolCall, expected: ExpectedCall) -> bool:
    return call.name == expected.name and (not expected.arguments or _includes(call.arguments, expected.arguments))


def _includes(actual: JsonValue, wanted: JsonValue) -> bool:
    """An object may have more keys than are wanted, at any depth."""
    if isinstance(wanted, dict) and isinstance(actual, dict):
        return all(name in actual and _includes(actual[name], value) for name, value in wanted.items())
    if isinstance(wanted, list) and isinstance(actual, list):
        return len(actual) == len(wanted) and all(map(_includes, actual, wanted))
    return actual == wanted and isinstance(actual, bool) == isinstance(wanted, bool)
