"""Watches an app's connections at the socket, whichever HTTP library makes them."""

from __future__ import annotations

import os
import re
import socket
import ssl
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

_MODEL_CALL = re.compile(os.environ.get("STORYGATE_MODEL_ROUTES", "").encode())
_REQUEST_HEAD = re.compile(rb"POST (\S+) HTTP/1.*?\r\nhost: ([^\r]+)", re.IGNORECASE | re.DOTALL)
bypassed: list[str] = []  # the hosts of model calls that did not go to the recorder


def _recorder() -> str:
    return urlsplit(os.environ["STORYGATE_RECORDER"]).netloc


def stop_bypasses() -> None:
    """A model call that passes the recorder by would be neither counted nor graded, so it is never sent."""
    recorder = _recorder().encode()

    def watched(send: Callable[..., Any]) -> Callable[..., Any]:
        def send_unless_bypass(self: object, data: Any, *args: Any) -> Any:
            head = _REQUEST_HEAD.match(bytes(data[:8000])) if data[:5] == b"POST " else None
            if head and head[2] != recorder and _MODEL_CALL.search(head[1].partition(b"?")[0]):
                bypassed.append(head[2].decode())
                # Not an OSError: httpx takes that for a server that has answered early, and waits for the answer.
                raise RuntimeError("this model call passes storygate's recorder by")
            return send(self, data, *args)

        return send_unless_bypass

    senders = ((socket.socket, "send"), (socket.socket, "sendall"), (ssl.SSLSocket, "send"), (ssl.SSLObject, "write"))
    for owner, name in senders:
        setattr(owner, name, watched(getattr(owner, name)))


def call_from(source: str, prefix: str) -> None:
    """Tell the recorder which sample this fork is: clients made at import have the parent's address built in."""
    host, _, port = _recorder().partition(":")
    connect = socket.socket.connect

    def connect_from_source(self: socket.socket, address: Any) -> None:
        if address == (host, int(port)):
            self.bind((source, 0))
        connect(self, address)

    socket.socket.connect = connect_from_source  # type: ignore[assignment,method-assign]
    parents = os.environ["STORYGATE_RECORDER"]
    os.environ.update({name: value.replace(parents, prefix) for name, value in os.environ.items() if parents in value})
