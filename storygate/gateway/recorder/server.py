"""The recorder's HTTP side: takes an app's request, and answers it from its sample's recording."""

import asyncio
import contextlib
import functools
import json
import logging
import socket
from typing import TYPE_CHECKING

from aiohttp import web

from storygate.errors import StorygateError
from storygate.gateway.recorder.intake import Intake, read_request
from storygate.gateway.recording import Interrupted, Recording
from storygate.redaction import redact_message

if TYPE_CHECKING:
    from storygate.gateway.recorder.recorder import Recorder

MAX_REQUEST_BYTES = 50_000_000
_log = logging.getLogger(__name__)
logging.getLogger("aiohttp").setLevel(logging.CRITICAL)  # apps are stopped in mid-request on purpose


async def serve(recorder: "Recorder", listening: socket.socket) -> web.ServerRunner:
    server = web.Server(functools.partial(_handle, recorder), handler_cancellation=True, access_log=None)
    runner = web.ServerRunner(server, shutdown_timeout=0.01)
    await runner.setup()
    await web.SockSite(runner, listening, backlog=1024).start()
    return runner


async def _handle(recorder: "Recorder", incoming: web.BaseRequest) -> web.StreamResponse:
    secret, _, rest = incoming.path.removeprefix("/").partition("/")
    ticket = recorder.ticket_for(secret, incoming.remote)
    if ticket is None:
        return _refusal(403, "this address serves only the samples that storygate is running")
    endpoint_name, _, path = rest.partition("/")
    if incoming.method == "GET" and "/models" in f"/{path}":  # a health check, on which no answer rests
        return _refusal(404, "the list of models is not forwarded")
    if (recording := ticket.recording) is None:
        ticket.on_stray()
        return _refusal(400, "this request belongs to no sample")
    stream = _Stream(incoming, recording)
    try:
        intake = read_request(
            settings=recorder.settings,
            endpoint=recorder.endpoints.get(endpoint_name),
            method=incoming.method,
            path=f"/{path}",
            query=incoming.query,
            headers=incoming.headers,
            body=await _body(incoming),
        )
        return await _answer(intake, recording, stream)
    except Exception as failure:
        _log.info("Case `%s`: a model call of the app's ends its sample: %r", recording.case, failure)
        recording.fail(failure)
        if stream.response.prepared:  # a second response would garble the connection, which other samples may reuse
            return stream.response
        return _refusal(413 if isinstance(failure, _TooLarge) else 400, str(failure) or "the sample was ended")


class _TooLarge(StorygateError):
    def __init__(self) -> None:
        super().__init__(f"The app sent a request of over {MAX_REQUEST_BYTES // 1_000_000} MB, the limit. Send less.")


async def _body(incoming: web.BaseRequest) -> bytes:
    if (incoming.content_length or 0) > MAX_REQUEST_BYTES:
        raise _TooLarge
    try:
        return await incoming.clone(client_max_size=MAX_REQUEST_BYTES).read()
    except web.HTTPRequestEntityTooLarge:
        raise _TooLarge from None


async def _answer(intake: Intake, recording: Recording, stream: "_Stream") -> web.StreamResponse:
    try:
        reply = await recording.ask(intake.request, stream)
    except asyncio.CancelledError:
        # The app hung up. Before any reply that is its time-out, most likely while the provider was being waited out.
        if not stream.response.prepared:
            recording.fail(Interrupted())
        raise
    if stream.response.prepared:
        return stream.response
    content_type, text = reply.content_type, reply.body
    if content_type is None or text is None:
        content_type, text = intake.dialect.encode(reply, intake.body, streamed=intake.streamed)
    return web.Response(body=text.encode(errors="replace"), headers={"Content-Type": content_type})


class _Stream:
    """The relay for one request. A stream that breaks can't be mended, so its sample runs again on the whole reply."""

    def __init__(self, incoming: web.BaseRequest, recording: Recording) -> None:
        self.response = web.StreamResponse()
        self._incoming, self._recording = incoming, recording

    async def send(self, content_type: str, chunk: bytes) -> None:
        if self._recording.has_failed:
            return
        with contextlib.suppress(ConnectionError):
            if not self.response.prepared:
                self.response.headers["Content-Type"] = content_type
                await self.response.prepare(self._incoming)
            await self.response.write(chunk)
            return
        if chunk.strip() not in (b"", b"data: [DONE]"):  # SDKs hang up once they have all that they need
            self._recording.fail(Interrupted())

    def break_off(self) -> None:
        if self.response.prepared:
            self._recording.fail(Interrupted())


def _refusal(status: int, reason: str) -> web.Response:
    """In a shape that every SDK can show, and that none retries."""
    error = {"type": "invalid_request_error", "code": status, "message": f"storygate: {redact_message(reason)}"}
    text = json.dumps({"type": "error", "error": error})
    return web.Response(status=status, text=text, content_type="application/json", headers={"x-should-retry": "false"})
