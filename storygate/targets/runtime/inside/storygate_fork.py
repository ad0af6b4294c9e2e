"""Runs each sample of an app in a fork of the process that imported it.

A fork has its own main thread and its own globals, as a script would, and costs far less than importing again.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import os
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

_HARMLESS_THREADS = ("jemalloc_bg_thd",)  # it starts itself again after a fork
# Libraries often import their larger parts at the first call. The parent learns which, and spares later forks the time.
_wanted_modules: list[str] = []


def is_safe(own_threads: set[int | None], own_descriptors: set[int]) -> bool:
    """A fork would lose the app's threads, and share its connections with every other fork."""
    if sys.platform != "linux":
        return False
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):  # it has just ended
            if int(thread.name) not in own_threads and (thread / "comm").read_text().strip() not in _HARMLESS_THREADS:
                return False
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):
            if int(descriptor.name) not in own_descriptors and str(descriptor.readlink()).startswith("socket:"):
                return False
    return True


def import_what_forks_needed() -> None:
    while _wanted_modules:
        with contextlib.suppress(Exception):
            importlib.import_module(_wanted_modules.pop(0))


class Fork:
    def __init__(self, work: Callable[[], str]) -> None:
        """`work` runs in the fork, and gives a line for the parent."""
        self._result: IO[str] = tempfile.TemporaryFile("w+")  # noqa: SIM115
        gc.freeze()  # or a collection in the fork would copy every page
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of our own threads
            self._pid = os.fork()
        if not self._pid:
            self._run(work)
        with contextlib.suppress(OSError):  # here too, so that it can be killed before it has begun
            os.setpgid(self._pid, self._pid)

    def _run(self, work: Callable[[], str]) -> None:
        try:
            os.setpgid(0, 0)
            known = set(sys.modules)
            line = work()
            imported = [name for name, module in list(sys.modules.items()) if name not in known and _is_library(module)]
            json.dump([line, imported], self._result)
            self._result.flush()
        finally:
            os._exit(0)

    def wait(self) -> tuple[str | None, int]:
        """The fork's line, if it got that far, and its exit code."""
        code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        self.kill()  # what it left running
        with self._result, contextlib.suppress(ValueError):
            self._result.seek(0)
            line, imported = json.load(self._result)
            _wanted_modules.extend(name for name in imported if name not in sys.modules)
            return line, code
        return None, code

    def kill(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self._pid, signal.SIGKILL)


def _is_library(module: Any) -> bool:
    file = getattr(getattr(module, "__spec__", None), "origin", None) or ""
    return "-packages/" in file or not file.startswith(os.environ["STORYGATE_TREE"])
