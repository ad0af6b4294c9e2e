"""Getting litellm takes seconds: its import, and in the host action its install. Other work goes on meanwhile."""

import functools
import importlib
import threading
from collections.abc import Callable
from concurrent.futures import Future

_THREAD_NAME = "storygate-loading"

# The host action starts without the packages that call models, and puts its way to install them here.
installers: list[Callable[[], None]] = []


@functools.cache
def install_litellm() -> Future[None]:
    def install() -> None:
        for installer in installers:
            installer()

    return _in_a_thread(install)


@functools.cache
def import_litellm() -> Future[None]:
    installed = install_litellm()

    def load() -> None:
        installed.result()
        importlib.import_module("storygate.gateway.litellm_api")

    return _in_a_thread(load)


def is_loading() -> bool:
    return any(thread.name == _THREAD_NAME for thread in threading.enumerate())


def _in_a_thread(work: Callable[[], None]) -> Future[None]:
    """Not in an executor, whose threads a run would wait for even when it has no use for them."""
    done: Future[None] = Future()
    done.set_running_or_notify_cancel()  # so that no one who waits can cancel it for the others

    def run() -> None:
        try:
            work()
            done.set_result(None)
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=run, name=_THREAD_NAME, daemon=True).start()
    return done
