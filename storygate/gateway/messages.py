"""What goes to a model and what comes back."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from pydantic import JsonValue

from storygate.suite.config import Model, Price

Message = dict[str, JsonValue]  # in the shape of OpenAI's chat completions
Schema = dict[str, JsonValue]

FILTERED = "the provider's content filter stopped it"  # a refusal that has no words of its own


@dataclass(frozen=True, kw_only=True)
class Forwarded:
    """A request as the app sent it, which goes on to the provider unchanged but for its key."""

    dialect: str
    url: str
    headers: Mapping[str, str]
    key_header: str
    body: bytes


@dataclass(frozen=True, kw_only=True)
class Request:
    model: Model  # its `params` hold all but the messages: tools, a response format, the temperature
    messages: list[Message]
    schema: Schema | None = None  # of a judge's answer
    forwarded: Forwarded | None = None  # the other fields then only describe it

    @property
    def is_embedding(self) -> bool:
        return self.forwarded is not None and self.forwarded.dialect == "embeddings"


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: JsonValue
    id: str = ""

    @classmethod
    def parsed(cls, name: str, arguments: Any, id: str | None = None) -> Self:
        """Arguments often come as JSON text. Text that isn't JSON is kept as the model wrote it."""
        if isinstance(arguments, str):
            try:
                arguments = json.loads(arguments or "{}")
            except (ValueError, RecursionError):
                return cls(name, arguments, id or "")
        return cls(name, {} if arguments is None else arguments, id or "")

    def __str__(self) -> str:
        return f"{self.name}({json.dumps(self.arguments, ensure_ascii=False)})"


@dataclass(frozen=True)
class Reply:
    text: str
    version: str  # the model's name as the provider reports it
    input_tokens: int = 0
    output_tokens: int = 0
    cut_off: bool = False
    refusal: str | None = None
    cost: float | None = None
    seconds: float = 0
    tool_calls: list[ToolCall] = field(default_factory=list)
    reasoning: str = ""
    cached_tokens: int = 0  # among the input tokens, read from the provider's cache
    cache_write_tokens: int = 0  # among them too, written to it
    body: str | None = None  # of a forwarded request's reply, as the provider sent it
    content_type: str | None = None


@dataclass(frozen=True)
class Exchange:
    key: str  # names the request in the store
    request: Request
    reply: Reply


class Relay(Protocol):
    """Passes a streamed reply on to the app as it arrives."""

    async def send(self, content_type: str, chunk: bytes) -> None: ...

    def break_off(self) -> None:
        """What was sent so far will not be completed."""


@dataclass(frozen=True)
class Facts:
    """What the provider's catalogue says of a model."""

    price: Price | None = None
    retires: str | None = None
    pinned: str | None = None  # the dated name, when this one is an alias


@dataclass
class CallFailed(Exception):
    message: str
    status: int
    retry_after: float | None = None
    details: str = ""  # the error's whole body, where providers put codes and waits


def text_of(content: object) -> str:
    """A message's content for people to read. Images and files are only named."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict) and isinstance(content.get("text"), str):
        return str(content["text"])
    if isinstance(content, dict) and isinstance(content.get("type"), str):
        return f"[{content['type']}]"
    return json.dumps(content, ensure_ascii=False)
