"""Our end of a long-lived child that runs functions.

Each message is a line of JSON with a job's `id` and a `kind`, on sockets that the app's prints never reach.
We send `call`, `reply` (to a chat), `abandon` and `where`. The child sends `started`, `chat`, `returned`, `failed`
and `here`, and `fatal` for a failure that belongs to no job. A `failed` message may name its `cause`.
"""

import asyncio
import contextlib
import itertools
import json
import logging
import os
import signal
import socket
import time
from collections.abc import Awaitable, Callable
from typing import Any, cast

from pydantic import JsonValue

from storygate.errors import CallRaised, MissingFunction, StorygateError
from storygate.processes import kill_group
from storygate.targets.runtime.tree import Tree
from storygate.waits import Waits

Chat = Callable[[JsonValue, str | None, dict[str, JsonValue]], Awaitable[str]]
Event = dict[str, Any]

MAX_MESSAGE_BYTES = 50_000_000
BYPASS_FIX = (
    "A hard-coded address passes the recorder by. Have the app read it from a variable, such as "
    '`base_url=os.environ.get("OPENAI_BASE_URL")`, '
    "and declare any variable but the providers' own in `generate.endpoints`."
)
_LOG_BYTES = 8000
_GRACE_SECONDS = 30  # on top of the time limit, for a child that must first start up
_log = logging.getLogger(__name__)


class Unforkable(Exception):
    """The app holds threads or connections that a fork could not use."""


class Host:
    def __init__(self, tree: Tree, seconds: float) -> None:
        self._tree, self._seconds = tree, seconds
        self._jobs: dict[int, asyncio.Queue[Event]] = {}
        self._ids = itertools.count(1)
        self._printed = b""
        self._last_heard = time.monotonic()
        self._failure: str | None = None
        self._culprit: str | None = None
        self._resources = contextlib.AsyncExitStack()

    async def start(self, argv: list[str], env: dict[str, str]) -> None:
        loop, later = asyncio.get_running_loop(), self._resources
        (requests, their_requests), (events, their_events) = socket.socketpair(), socket.socketpair()
        self._output, their_output = os.pipe()
        later.callback(os.close, self._output)
        with their_requests, their_events, os.fdopen(their_output, "wb") as output:
            _, self._writer = await asyncio.open_connection(sock=requests)
            later.callback(self._writer.transport.abort)
            reader, unused = await asyncio.open_connection(sock=events, limit=MAX_MESSAGE_BYTES)
            later.callback(unused.close)  # held until then, as a writer that is collected closes its socket
            theirs = (their_requests.fileno(), their_events.fileno())
            try:
                self._process = await asyncio.create_subprocess_exec(
                    *(*argv, *map(str, theirs)),
                    cwd=self._tree.cwd,
                    env=env,
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=theirs,
                    start_new_session=True,
                )
            except OSError as error:
                raise StorygateError(self._tree.explain(f"{argv[0]} could not be started: {error}")) from None
        os.set_blocking(self._output, False)
        loop.add_reader(self._output, self._read_output)
        later.callback(loop.remove_reader, self._output)
        watching = asyncio.create_task(self._watch(reader))
        later.push_async_callback(asyncio.wait, [watching])
        later.callback(self._stop, "was stopped.")

    async def close(self) -> None:
        await self._resources.aclose()

    async def call(
        self, reference: str, request: Event, chat: Chat | None = None, waits: Waits | None = None
    ) -> JsonValue:
        """`waits` is told of the time spent on `chat`, and holds all that doesn't count as the function's own."""
        waits = waits or Waits()
        job = next(self._ids)
        events = self._jobs[job] = asyncio.Queue()
        chats: set[asyncio.Future[str]] = set()
        try:
            if self._failure:
                events.put_nowait({"kind": "ended"})
            self._send(kind="call", id=job, chat=chat is not None, **request)
            event = await self._first_event(events)
            started = event["kind"] != "late"
            seconds_left = waits.countdown(self._seconds)
            while True:
                match event["kind"]:
                    case "returned":
                        return cast(JsonValue, event.get("value"))
                    case "failed":
                        raise self._failure_of(reference, event)
                    case "ended":
                        self._culprit = self._culprit or reference
                        raise self._error(self._culprit, str(self._failure))
                    case "late" if seconds_left() <= 0 or not started:
                        await self._stop_late(job, reference)
                    case "chat" if chat:
                        asked = asyncio.ensure_future(self._ask(chat, reference, event, waits))
                        chats.add(asked)
                        answered = {"kind": "answered", "chat": event["chat"], "reply": asked}
                        asked.add_done_callback(lambda _, done=answered: events.put_nowait(done))  # type: ignore[misc]
                    case "answered":
                        chats.remove(event["reply"])
                        self._send(kind="reply", id=job, chat=event["chat"], text=event["reply"].result())
                event = await _next(events, max(seconds_left(), 0.1))
        finally:
            del self._jobs[job]
            self._send(kind="abandon", id=job)
            for unanswered in chats:
                unanswered.cancel()
            await asyncio.gather(*chats, return_exceptions=True)

    async def _first_event(self, events: asyncio.Queue[Event]) -> Event:
        """A job may wait its turn for as long as the child shows signs of life."""
        while True:
            heard = self._last_heard
            event = await _next(events, self._seconds + _GRACE_SECONDS)
            if event["kind"] != "late" or heard == self._last_heard:
                return event

    async def _stop_late(self, job: int, reference: str) -> None:
        self._culprit = self._culprit or reference
        self._send(kind="where", id=job)
        place = (await _next(self._jobs[job], 0.5)).get("place", "")
        self._stop(f"timed out after {self._seconds:g} s{place}. If it needs longer, raise `generate.timeout`.")
        self._jobs[job].put_nowait({"kind": "ended"})

    async def _ask(self, chat: Chat, reference: str, event: Event, waits: Waits) -> str:
        with waits.waiting():
            return await chat(event["prompt"], *self._chat_options(reference, event))

    def _failure_of(self, reference: str, event: Event) -> Exception:
        match event.get("cause"):
            case "unforkable":
                return Unforkable()
            case "bypass":
                return StorygateError(
                    self._tree.explain(f"{reference} called a model at {event['message']}. {BYPASS_FIX}")
                )
            case "missing":
                return MissingFunction(*self._error(reference, event["message"]).args)
        return CallRaised(*self._error(reference, event["message"]).args)

    def _chat_options(self, reference: str, event: Event) -> tuple[str | None, dict[str, JsonValue]]:
        """One meaning for chat(p, model, params), chat(p, {model, params}) and parameters given by name."""
        named: dict[str, Any] = {}
        for option in event["options"]:
            named |= option if isinstance(option, dict) else {} if option is None else {"model": option}
        model, params = named.pop("model", None), named.pop("params", None) or {}
        if not isinstance(model, str | None) or not isinstance(params, dict):
            raise self._error(reference, "called chat wrongly: the model is a name, and params a mapping.")
        return model, params | named

    def _error(self, reference: str, what: str) -> StorygateError:
        self._read_output()
        return StorygateError(self._tree.explain(f"{reference} {what}", self._printed.decode(errors="replace")))

    def _send(self, **message: object) -> None:
        if not self._failure and not self._writer.is_closing():
            self._writer.write(json.dumps(message).encode() + b"\n")

    def _stop(self, failure: str) -> None:
        """The first failure stands for every later call too, so that a hang is waited for only once."""
        if not self._failure:
            self._failure = failure
            kill_group(self._process)
            for events in self._jobs.values():
                events.put_nowait({"kind": "ended"})

    def _read_output(self) -> None:
        with contextlib.suppress(OSError):  # nothing to read yet
            if printed := os.read(self._output, 1 << 16):
                self._printed = (self._printed + printed)[-_LOG_BYTES:]
                _log.debug("%s printed %r", self._tree.side, printed)
            else:
                asyncio.get_running_loop().remove_reader(self._output)

    async def _watch(self, reader: asyncio.StreamReader) -> None:
        listening = asyncio.create_task(self._listen(reader))
        code = await self._process.wait()
        await asyncio.wait([listening], timeout=1)  # its last words; a fork may hold the socket open
        listening.cancel()
        self._stop(f"exited with code {code}." if code >= 0 else f"was ended by a signal: {signal.strsignal(-code)}.")

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        try:
            while (line := await reader.readline()).endswith(b"\n"):
                event = json.loads(line)
                self._last_heard = time.monotonic()
                if event["kind"] == "fatal":
                    self._stop(event["message"])
                elif event["id"] in self._jobs:
                    self._jobs[event["id"]].put_nowait(event)
        except (ValueError, RecursionError):
            self._stop(f"gave a value that is over {MAX_MESSAGE_BYTES // 1_000_000} MB, or nested too deeply to read.")


async def _next(events: asyncio.Queue[Event], seconds: float | None) -> Event:
    try:
        async with asyncio.timeout(seconds):
            return await events.get()
    except TimeoutError:
        return {"kind": "late"}
