"""Lets runs that share a store take turns at a sample, so that one buys it and the others read it."""

import asyncio
import contextlib
import fcntl
from collections.abc import AsyncIterator
from pathlib import Path

from storygate.hashing import digest

_SECONDS_BETWEEN_TRIES = 0.1


class Claims:
    """A claim is a lock on one byte of an empty file. The system lifts it when its process ends, however it ends."""

    def __init__(self, folder: Path | None) -> None:
        self._file = None
        if folder:
            with contextlib.suppress(OSError):  # what can't be written can't be shared either
                self._file = (folder / "claims.lock").open("ab")

    @contextlib.asynccontextmanager
    async def hold(self, key: str, number: int, *, longest_wait: float) -> AsyncIterator[None]:
        """After `longest_wait` it goes ahead unclaimed, since the other run may be suspended."""
        byte = int(digest(key, number)[:15], 16)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(longest_wait):
                while not self._lock(byte, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
        try:
            yield
        finally:
            self._lock(byte, fcntl.LOCK_UN)

    def _lock(self, byte: int, operation: int) -> bool:
        """False when another run holds it."""
        try:
            if self._file:
                fcntl.lockf(self._file, operation, 1, byte)
        except OSError as error:  # other errors come from file systems that have no locks
            return not isinstance(error, BlockingIOError | PermissionError)
        return True

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None
