"""Sends an app's request on to its provider, with the real key, and reads the reply."""

import contextlib
import functools
import json
import time
from dataclasses import replace

import aiohttp

from storygate.errors import SampleFailed, StorygateError
from storygate.gateway.budget import prompt_tokens, tokens_in
from storygate.gateway.dialects import DIALECTS
from storygate.gateway.dialects.dialect import EVENT_STREAM
from storygate.gateway.messages import CallFailed, Relay, Reply, Request
from storygate.gateway.names import named_key
from storygate.gateway.reachability import proxy_for
from storygate.redaction import redact_message

MAX_REPLY_BYTES = 200_000_000  # a stream takes some 300 bytes for each token


class Upstream:
    def __init__(self) -> None:
        self._proxy_for = functools.cache(proxy_for)
        self._client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),  # the caller has its own limits, on number and on time
            timeout=aiohttp.ClientTimeout(total=None),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def send(self, request: Request, relay: Relay | None) -> Reply:
        """One request, never retried here."""
        forwarded, started = request.forwarded, time.monotonic()
        assert forwarded is not None
        headers, key = dict(forwarded.headers), named_key(request.model)
        if key:
            headers[forwarded.key_header] = f"Bearer {key}" if forwarded.key_header == "authorization" else key
        try:
            async with self._client.post(
                forwarded.url,
                data=forwarded.body,
                headers=headers,
                proxy=self._proxy_for(forwarded.url),
                allow_redirects=False,  # the key goes to the configured endpoint alone
            ) as response:
                content_type = response.headers.get("Content-Type", "application/json")
                is_stream = response.status == 200 and EVENT_STREAM in content_type
                text = await _read(response, content_type, relay if is_stream else None)
        except aiohttp.InvalidURL:
            raise StorygateError(
                f"{request.model.api_base} is not an address. It should start with https://."
            ) from None
        except aiohttp.ClientError as error:
            raise CallFailed(f"the connection failed ({error})", 503) from None
        if response.status != 200:
            raise _failure(response, text.replace(key, "[redacted]") if key else text)
        reply = DIALECTS[forwarded.dialect].decode(text, content_type)
        if not reply.input_tokens and not reply.output_tokens:  # a chat stream counts none unless the app asks it to
            written = "".join([reply.text, reply.reasoning, *map(str, reply.tool_calls)])
            reply = replace(reply, input_tokens=prompt_tokens(request), output_tokens=tokens_in(written))
        return replace(reply, body=text, content_type=content_type, seconds=time.monotonic() - started)

    async def close(self) -> None:
        await self._client.close()


async def _read(response: aiohttp.ClientResponse, content_type: str, relay: Relay | None) -> str:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise SampleFailed(f"a reply was longer than {MAX_REPLY_BYTES // 1_000_000} MB, the limit")
        if relay:
            await relay.send(content_type, chunk)
    return body.decode(errors="replace")


def _failure(response: aiohttp.ClientResponse, text: str) -> CallFailed:
    message, wait = text or str(response.reason), None
    with contextlib.suppress(ValueError, LookupError, TypeError):
        message = str(json.loads(text)["error"]["message"])
    with contextlib.suppress(ValueError, KeyError):
        wait = float(response.headers["Retry-After"])
    return CallFailed(" ".join(redact_message(message).split())[:500], response.status, wait, details=text[:10_000])
