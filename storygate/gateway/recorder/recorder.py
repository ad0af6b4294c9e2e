"""Lets the samples of one variant in, each with a ticket that tells its requests from the others'."""

import asyncio
import contextlib
import ipaddress
import itertools
import os
import secrets
import socket
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from storygate.gateway.recorder import endpoints
from storygate.gateway.recording import Recording
from storygate.suite.config import Generate

if TYPE_CHECKING:
    from aiohttp.web import ServerRunner


@dataclass(frozen=True, kw_only=True)
class Ticket:
    prefix: str  # the recorder's address, with a secret that works while the ticket does
    source: str  # a forked process has its parent's prefix, so it is known by the loopback address that it calls from
    recording: Recording | None  # None for a process that serves many samples
    on_stray: Callable[[], None]  # called for a request that such a process can't put down to one sample


class Recorder:
    def __init__(self, settings: Generate, *, untrusted: bool) -> None:
        self.settings = settings
        self.endpoints = endpoints.endpoints_of(settings)
        self._untrusted = untrusted
        self._by_secret: dict[str, Ticket] = {}
        self._by_source: dict[str, Ticket] = {}
        self._sources = (str(ipaddress.ip_address("127.1.0.0") + number) for number in itertools.count(1))
        self._socket: socket.socket | None = None
        self._serving: asyncio.Task[ServerRunner] | None = None

    @contextlib.contextmanager
    def admit(self, recording: Recording | None, *, on_stray: Callable[[], None] = lambda: None) -> Iterator[Ticket]:
        secret = secrets.token_hex(16)
        prefix = f"http://127.0.0.1:{self._port()}/{secret}"
        ticket = Ticket(prefix=prefix, source=next(self._sources), recording=recording, on_stray=on_stray)
        self._by_secret[secret] = self._by_source[ticket.source] = ticket
        try:
            yield ticket
        finally:
            del self._by_secret[secret], self._by_source[ticket.source]

    def ticket_for(self, secret: str, source: str | None) -> Ticket | None:
        ticket = self._by_secret.get(secret)
        if ticket is None or ticket.recording or source == "127.0.0.1":
            return ticket
        return self._by_source.get(source or "")

    def environment(self, ticket: Ticket, *, with_listed_keys: bool) -> dict[str, str]:
        """A key that `generate.env` lists stays real where it may be needed for calls that pass the recorder by."""
        variables = endpoints.variables(self.endpoints, ticket.prefix)
        listed = [name for name in self.settings.env if name in os.environ]
        keys = endpoints.key_variables(self.endpoints)
        for name in listed:
            if name in keys or name.endswith("_API_KEY"):
                real = with_listed_keys and not self._untrusted and not (self.settings.app and name in keys)
                variables[name] = os.environ[name] if real else endpoints.DUMMY_KEY
        return variables

    def _port(self) -> int:
        """Most builders call no model, so the server and its library wait for a first connection."""
        if self._socket is None:
            self._socket = socket.create_server(("127.0.0.1", 0), backlog=1024)
            asyncio.get_running_loop().add_reader(self._socket, self._serve, self._socket)
        return int(self._socket.getsockname()[1])

    def _serve(self, listening: socket.socket) -> None:
        asyncio.get_running_loop().remove_reader(listening)
        from storygate.gateway.recorder.server import serve

        self._serving = asyncio.create_task(serve(self, listening))

    async def close(self) -> None:
        if self._serving:
            await (await self._serving).cleanup()
        elif self._socket:
            asyncio.get_running_loop().remove_reader(self._socket)
            self._socket.close()
        self._serving = self._socket = None
