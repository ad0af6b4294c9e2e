"""Says what went wrong in the app, and at which line of its own code."""

from __future__ import annotations

import contextlib
import os
import sys
import traceback
from typing import Any

_TREE = os.environ.get("STORYGATE_TREE")  # read before the app can change it


def describe(error: BaseException) -> str:
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SystemExit):
        return f"exited ({error.code!r}){_place(frames)}."
    if isinstance(error, SyntaxError) and error.filename:
        return f"raised SyntaxError{_place([*frames, (error.filename, error.lineno)])}: {error.msg}"
    text = "(its message can't be printed)"
    with contextlib.suppress(Exception):
        text = str(error)
    return f"raised {type(error).__name__}{_place(frames)}: {text}"


def place_of_work(thread: int | None, task: Any) -> str:
    """Where a job has got to. An async one has a task too, which may be waiting."""
    stack = traceback.extract_stack(sys._current_frames().get(thread or 0))
    suspended: list[tuple[str, int | None]] = []
    step = task.get_coro() if task else None
    while frame := getattr(step, "cr_frame", None):
        suspended.append((frame.f_code.co_filename, frame.f_lineno))
        step = getattr(step, "cr_await", None)
    return _place(suspended + [(frame.filename, frame.lineno) for frame in stack])


def _place(frames: list[tuple[str, int | None]]) -> str:
    """The innermost line of the app's own code."""
    own = [(file, line) for file, line in frames if file.startswith(f"{_TREE}/") and "-packages/" not in file]
    return " at {}:{}".format(*own[-1]) if own else ""
