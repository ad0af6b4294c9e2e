"""What every wire format has to do, and the event streams that they share."""

import json
import re
from abc import ABC, abstractmethod
from typing import Any

from storygate.gateway.messages import CallFailed, Message, Reply, ToolCall
from storygate.gateway.server_sent import server_sent_events

Json = dict[str, Any]
EVENT_STREAM = "text/event-stream"
_ABOUT_THE_REQUEST = re.compile(r"invalid|context_length|content_(filter|policy)|too_large")


class Dialect(ABC):
    name: str
    route: str  # a pattern for the end of the path
    key_header = "authorization"
    conversation: tuple[str, ...]  # the fields of a request that `messages` reads
    last_event: str | None = None

    @abstractmethod
    def messages(self, body: Json) -> list[Message]:
        """A request's conversation as chat messages, without any reasoning."""

    @abstractmethod
    def wanted_shape(self, params: Json) -> tuple[str | None, Json | None]:
        """The tool that a request forces, if any, and the schema that the reply must fit."""

    @abstractmethod
    def read(self, body: Json) -> Reply: ...

    @abstractmethod
    def assemble(self, events: list[Json]) -> Json:
        """The body that a stream's events add up to. A stream that stops short raises CallFailed."""

    @abstractmethod
    def write(self, reply: Reply, request: Json) -> Json: ...

    @abstractmethod
    def events(self, body: Json) -> list[Json]:
        """A body from `write`, as a stream."""

    def decode(self, text: str, content_type: str) -> Reply:
        try:
            parsed = _read_events(text) if EVENT_STREAM in content_type else json.loads(text)
            for part in parsed if isinstance(parsed, list) else [parsed]:
                raise_reported_error(part)
            return self.read(self.assemble(parsed) if isinstance(parsed, list) else parsed)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise CallFailed(f"its reply is not in the provider's format: {text[:200]!r}", 502) from None

    def encode(self, reply: Reply, request: Json, *, streamed: bool) -> tuple[str, str]:
        """The reply's content type and text."""
        body = self.write(reply, request)
        if not streamed:
            return "application/json", json.dumps(body)
        frames = [
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in self.events(body)
        ]
        return EVENT_STREAM, "".join(frames) + (f"data: {self.last_event}\n\n" if self.last_event else "")


def _read_events(text: str) -> list[Json]:
    return [json.loads(data) for _, data in server_sent_events(text)]


def raise_reported_error(part: Json) -> None:
    """Once a stream has begun with status 200, an error can only come as an event."""
    error = part.get("error") or (part if part.get("type") == "error" else None)
    if error is None:
        return
    about = error if isinstance(error, dict) else {"message": error}
    status = _status_of(f"{about.get('code')} {about.get('type')}")
    raise CallFailed(str(about.get("message"))[:500], status, details=json.dumps(error))


def _status_of(codes: str) -> int:
    """The status that the error would have had before the stream began. It decides whether to try again."""
    if number := re.match(r"[45]\d\d\b", codes):
        return int(number[0])
    if "rate_limit" in codes:
        return 429
    return 400 if _ABOUT_THE_REQUEST.search(codes) else 503


def stopped_short() -> CallFailed:
    return CallFailed("its stream stopped before the end", 502)


def assistant(content: str, calls: list[ToolCall]) -> Message:
    message: Json = {"role": "assistant", "content": content or None}
    if calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments_text(call)}}
            for call in calls
        ]
    return message


def arguments_text(call: ToolCall) -> str:
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments, ensure_ascii=False)


def tool_result(call_id: str | None, content: str) -> Message:
    return {"role": "tool", "tool_call_id": call_id or "", "content": content}


def chosen_tool(tools: list[Json], name: str | None, schema_field: str) -> tuple[str, Json]:
    """The tool of that name, or else the first, with the schema of its arguments."""
    tool = next((tool for tool in tools if tool.get("name") == name), tools[0])
    return tool["name"], tool.get(schema_field) or {}
