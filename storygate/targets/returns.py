"""What an app's user would read in what its function returned: SDKs' objects and streams are only wrappings."""

import json
import re
from itertools import pairwise
from typing import Any, cast

from pydantic import JsonValue

from storygate.errors import SampleFailed
from storygate.gateway.server_sent import server_sent_events

_SERVER_SENT = re.compile(r"\s*(?:(?:event|id|retry|):.*\s+)*data:")
_DATA_STREAM_LINE = re.compile(r"([0-9a-k]):([\"\[{].*|null)")  # the AI SDK's format before its version 5
_TEXT_FIELDS = ("content", "text", "token", "delta", "chunk", "data")
_TEXT_EVENTS = (None, *_TEXT_FIELDS, "text_delta", "text-delta", "response.output_text.delta")


def output_of(returned: JsonValue) -> JsonValue:
    """`returned` is `{"value": ...}` or `{"pieces": [...]}`."""
    parts = cast(dict[str, Any], returned)
    if "pieces" in parts:
        return _stream(parts["pieces"])
    text = _message_text(parts["value"])
    return cast(JsonValue, parts["value"] if text is None else text)


def _message_text(value: Any) -> str | None:
    """The text of an SDK's reply, or of a chunk of one. None for any other value."""
    match value:
        case {"choices": [{"message": {"content": content}}]} | {"choices": [{"delta": {"content": content}}]}:
            return _content_text(content)
        case {"object": "response", "output": list(items)}:
            return "".join(filter(None, map(_message_text, items)))
        case (
            {"candidates": [{"content": {"parts": content}}]}  # Gemini
            | {"role": "assistant", "type": "message", "content": content}  # Anthropic, and an item of a Response
            | {"role": "assistant", "refusal": _, "content": content}  # a chat completion's message
            | {"type": "ai" | "AIMessageChunk", "content": content}  # LangChain
        ):
            return _content_text(content)
        case {"messages": [*_, {"type": "ai"} as last], **rest} if not rest:  # a graph's state repeats its input
            return _message_text(last)
    return None


def _content_text(content: Any) -> str:
    if not isinstance(content, list):
        return str(content or "")
    parts = (part if isinstance(part, dict) else {"text": part} for part in content)
    spoken = (part for part in parts if part.get("type") != "reasoning" and not part.get("thought"))
    return "".join(str(part.get("text") or "") for part in spoken)


def _stream(pieces: list[Any]) -> JsonValue:
    whole: JsonValue = pieces
    if all(isinstance(piece, str) for piece in pieces):
        # Gradio's functions yield all the text so far, each time.
        grows = len(set(pieces) - {""}) > 1 and all(later.startswith(earlier) for earlier, later in pairwise(pieces))
        whole = body = pieces[-1] if grows else "".join(pieces)
        pieces = _events(body)
    texts = [text for piece in pieces if (text := _event_text(piece)) is not None]
    return "".join(texts) if texts else whole


def _events(body: str) -> list[Any]:
    """The events that a body frames. Plain text has none."""
    lines = [line for line in re.split(r"\r?\n", body) if line]
    if _SERVER_SENT.match(body):
        return [_as_event(kind, data) for kind, data in server_sent_events(body)]
    if all(parts := [_DATA_STREAM_LINE.fullmatch(line) for line in lines]):
        kinds = {"0": "text", "3": "error", "9": "tool-call"}
        return [{"type": kinds.get(part[1], "other"), "text": _parsed(part[2])} for part in parts if part]
    events = list(map(_parsed, lines))
    # A model may write lines of JSON too, so only those of a known format are taken for events.
    is_framed = all(isinstance(event, dict) for event in events) and any(map(_message_text, events))
    return events if is_framed else []


def _as_event(kind: str, data: str) -> Any:
    if isinstance(parsed := _parsed(data), dict):
        return parsed if kind == "message" else {"type": kind} | parsed
    text = parsed if isinstance(parsed, str) else data
    return {"type": "text" if kind == "message" else kind, "text": text}


def _event_text(event: Any) -> str | None:
    match event:
        case str():
            return event
        case {"type": "error"} | {"error": str() | dict()}:
            raise SampleFailed(f"the app's stream reported an error: {json.dumps(event)[:300]}")
        case {"type": "content_block_delta", "delta": {"text": str(text)}}:
            return text
        # These formats are known, so one that carries no text, as with a tool call, has none.
        case {"choices": [] | [{"delta": _}]} | {"type": "start" | "tool-call" | "message_start" | "response.created"}:
            return _message_text(event) or ""
        case dict() if event.get("type") in _TEXT_EVENTS and ("type" in event or len(event.keys() - {"done"}) == 1):
            return next((event[field] for field in _TEXT_FIELDS if isinstance(event.get(field), str)), None)
    return _message_text(event)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
