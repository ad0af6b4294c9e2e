"""`limits.timeout`, the time for one run."""

import asyncio

from storygate.suite.config import Limits


def deadline_from_now(limits: Limits) -> float | None:
    """On the event loop's clock. None when there is no limit."""
    return limits.timeout and asyncio.get_running_loop().time() + limits.timeout


def what_was_reached(limit: Exception, limits: Limits) -> str:
    """A deadline's TimeoutError has no words of its own. Any other exception has."""
    if isinstance(limit, TimeoutError) and limits.timeout:
        return f"limits.timeout ({limits.timeout:g} s) was reached"
    return str(limit)
