"""The sample store: valid replies in one SQLite file."""

import contextlib
import json
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from storygate.errors import StorygateError
from storygate.gateway.claims import Claims
from storygate.gateway.messages import Reply, ToolCall
from storygate.hashing import digest

FILE_NAME = "samples-v1.sqlite"
_INSERT = "INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?)"
_INSERT_FAILURE = "INSERT OR IGNORE INTO failures VALUES (?, ?, ?, ?)"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS replies (
    request TEXT, number INTEGER, source TEXT, version TEXT, created REAL, reply TEXT, checksum TEXT,
    PRIMARY KEY (request, number)
);
CREATE TABLE IF NOT EXISTS failures (
    samples TEXT, number INTEGER, reason TEXT, created REAL,
    PRIMARY KEY (samples, number)
);
CREATE INDEX IF NOT EXISTS by_source ON replies (source, version);
CREATE INDEX IF NOT EXISTS by_age ON replies (created);
"""


def store_folder() -> Path:
    if folder := os.environ.get("STORYGATE_CACHE_DIR"):
        return Path(folder).expanduser().resolve()
    import platformdirs

    return platformdirs.user_cache_path("storygate")


def oldest_valid() -> float:
    """The time before which samples have expired."""
    days = os.environ.get("STORYGATE_CACHE_DAYS") or "7"
    try:
        return time.time() - float(days) * 86_400
    except ValueError:
        raise StorygateError(f"STORYGATE_CACHE_DAYS is {days!r}. Set it to a number of days.") from None


class Store:
    """A `request` is everything that made a reply but its sample number. A `source` is a model at an endpoint."""

    def __init__(self, folder: Path | None) -> None:
        """Without a folder, nothing is read from disk or kept."""
        self.troubles: list[str] = []  # for the run's warnings
        self._path = folder and folder / FILE_NAME
        self._open()
        self.claims = Claims(self._path and self._path.parent)

    def _open(self) -> None:
        try:
            if self._path:
                self._path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self._path or ":memory:", timeout=60, isolation_level=None)
            # Switching to WAL ignores the time-out when another run holds the file. That run switches it for us.
            with contextlib.suppress(sqlite3.OperationalError):
                self._db.execute("PRAGMA journal_mode = WAL")
            self._db.executescript(f"PRAGMA synchronous = NORMAL; {_SCHEMA}")
            for table in ("replies", "failures"):
                self._db.execute(f"DELETE FROM {table} WHERE created < ?", (oldest_valid(),))
        except (OSError, sqlite3.Error) as error:
            self._recover(error)

    def _recover(self, error: Exception) -> None:
        """A damaged file starts again. One that can't be written is read into memory."""
        if (path := self._path) is None:
            raise error
        if type(error) is sqlite3.DatabaseError and os.access(path.parent, os.W_OK):
            self.troubles.append(f"The sample store was damaged ({error}), so it began again empty.")
            self._db.close()
            for suffix in ("", "-wal", "-shm"):
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            self._open()
            return
        self.troubles.append(f"Samples could not be stored ({error}). Set STORYGATE_CACHE_DIR to a writable folder.")
        self._path = None
        self._open()
        if os.path.isfile(path):  # noqa: PTH113 (a Path raises when the folder can't be read)
            self._take_in(path, fresh=False)

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            self._recover(error)
            return self._db.execute(statement, values).fetchall()

    def get(self, request: str, number: int) -> Reply | None:
        query = "SELECT CAST(reply AS BLOB), CAST(checksum AS BLOB) FROM replies WHERE request = ? AND number = ?"
        for stored, checksum in self._run(query, request, number):
            text = stored.decode(errors="replace") if isinstance(stored, bytes) else ""
            if checksum == digest(request, number, text).encode():
                fields = json.loads(text)
                return Reply(**fields | {"tool_calls": [ToolCall(**call) for call in fields.get("tool_calls", [])]})
            self.drop(request, number)
        return None

    def put(self, request: str, number: int, source: str, reply: Reply, created: float | None = None) -> Reply:
        """The reply that stands: when two runs write one sample at once, both go on with the first."""
        text = json.dumps(asdict(reply))
        row = (request, number, source, reply.version, created or time.time(), text, digest(request, number, text))
        self._run(_INSERT, *row)
        return self.get(request, number) or reply

    def rename(self, old: str, new: str) -> None:
        """Move a request's replies to another key."""
        for number, source, created in self._run("SELECT number, source, created FROM replies WHERE request = ?", old):
            if reply := self.get(old, number):
                self.put(new, number, source, reply, created)
                self.drop(old, number)

    def failures(self, samples: str, since: float) -> dict[int, str]:
        """Why samples failed, by number. The replies alone would let a repeated run wash its failures out."""
        self._run("DELETE FROM failures WHERE samples = ? AND created < ?", samples, since)
        return dict(self._run("SELECT number, reason FROM failures WHERE samples = ?", samples))

    def add_failure(self, samples: str, number: int, reason: str) -> None:
        self._run(_INSERT_FAILURE, samples, number, reason, time.time())

    def drop(self, request: str, number: int) -> None:
        self._run("DELETE FROM replies WHERE request = ? AND number = ?", request, number)

    def drop_older(self, request: str, since: float) -> None:
        self._run("DELETE FROM replies WHERE request = ? AND created < ?", request, since)

    def versions(self, source: str) -> list[str]:
        return [version for (version,) in self._run("SELECT DISTINCT version FROM replies WHERE source = ?", source)]

    def drop_other_versions(self, source: str, version: str) -> None:
        self._run("DELETE FROM replies WHERE source = ? AND version != ?", source, version)

    def merge(self, folder: Path, fresh: bool) -> None:
        """In a fresh run, a request's samples come from the store that bought them last, and older ones go."""
        if not (files := sorted(folder.rglob(FILE_NAME))):
            raise StorygateError(f"{folder} holds no {FILE_NAME}. Give the folder that the shards' stores are in.")
        for file in files:
            self._take_in(file, fresh=fresh)

    def _take_in(self, file: Path, *, fresh: bool) -> None:
        try:
            with _copy_of(file) as other, self._db:
                self._db.execute("BEGIN IMMEDIATE")
                self._copy_replies(other, fresh=fresh)
                with contextlib.suppress(sqlite3.OperationalError):  # a store of release 0.1 has no such table
                    failures = other.execute("SELECT * FROM failures WHERE created >= ?", (oldest_valid(),))
                    self._db.executemany(_INSERT_FAILURE, failures)
        except (OSError, sqlite3.Error) as error:
            self.troubles.append(f"The samples in {file} could not be read ({error}), so this run did without them.")

    def _copy_replies(self, other: sqlite3.Connection, *, fresh: bool) -> None:
        for request, begun in other.execute("SELECT request, min(created) FROM replies GROUP BY request"):
            since = oldest_valid()
            if fresh:
                self.drop_older(request, begun)
                [(ours,)] = self._run("SELECT coalesce(min(created), 0) FROM replies WHERE request = ?", request)
                since = max(since, ours)
            rows = other.execute("SELECT * FROM replies WHERE request = ? AND created >= ?", (request, since))
            self._db.executemany(_INSERT, rows)

    def close(self) -> None:
        self._db.close()
        self.claims.close()


@contextlib.contextmanager
def _copy_of(file: Path) -> Iterator[sqlite3.Connection]:
    """SQLite writes beside a file even to read it, and the newest samples may still be in its log."""
    with tempfile.TemporaryDirectory(prefix="storygate-") as folder:
        for part in filter(Path.exists, (file, Path(f"{file}-wal"))):
            shutil.copyfile(part, Path(folder, part.name))
        with contextlib.closing(sqlite3.connect(Path(folder, file.name))) as copy:
            yield copy
