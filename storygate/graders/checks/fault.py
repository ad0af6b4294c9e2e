"""What every kind of check has in common."""

from dataclasses import dataclass
from typing import Protocol

from storygate.errors import StorygateError
from storygate.targets.trace import Trace


@dataclass(frozen=True)
class Fault:
    reason: str
    line: int | None = None
    file: str | None = None  # when it is not the file that the check picked


class Test(Protocol):
    async def fault(self, text: str, trace: Trace) -> Fault | None:
        """Why `text`, picked from the trace's output, fails. None when the check holds."""


def too_slow(name: str, seconds: float) -> StorygateError:
    return StorygateError(
        f"The check `{name}` timed out after {seconds:g} s on one output. "
        "Remove nested repeats such as (a+)+ from its patterns, or raise the check's `timeout`."
    )


def calls_beside(text: str, trace: Trace) -> str:
    """The tool calls, when `text` is the whole output. A call beside a sentence must not slip past a check."""
    return trace.calls_as_text if text == trace.output else ""


def excerpt(text: str, most: int = 80) -> str:
    line = " ".join(text[: most * 10].split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
