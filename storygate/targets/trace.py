"""All that one sample did: its requests and replies in order, and its final output."""

import json
from collections import defaultdict, deque
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from pydantic import JsonValue

from storygate.errors import SampleFailed
from storygate.gateway.clock import without_clock
from storygate.gateway.messages import Exchange, Message, Request, ToolCall, text_of
from storygate.hashing import digest
from storygate.redaction import redact
from storygate.result import Usage
from storygate.targets.reasoning import split_reasoning

_SHORT_ANSWER = 40
# Where an SDK's own message object, returned whole, holds the model's reasoning.
_REASONING_FIELDS = ("reasoning_content", "reasoning_details", "thinking_blocks", "reasoningText")


@dataclass(frozen=True, kw_only=True)
class Trace:
    exchanges: list[Exchange]
    output: str  # without the writer's reasoning
    reasoning: str = ""  # what was taken out of it

    @classmethod
    def of(cls, exchanges: list[Exchange], returned: JsonValue) -> Self:
        """Any value but text is graded as its JSON."""
        thoughts: list[str] = []
        replies = [exchange.reply for exchange in exchanges]
        reported = [reply.reasoning.strip() for reply in replies if reply.reasoning.strip() not in reply.text]

        def cleaned(value: JsonValue) -> JsonValue:
            if isinstance(value, dict):
                return {name: cleaned(item) for name, item in value.items() if name not in _REASONING_FIELDS}
            if isinstance(value, list):
                return [cleaned(item) for item in value if not _is_reasoning_block(item)]
            if isinstance(value, str):
                thought, value = split_reasoning(value)
                thoughts.extend(filter(None, [thought]))
                for reasoning in reported:  # in a field or in markers of the app's own
                    if len(reasoning) > _SHORT_ANSWER or reasoning == value.strip():
                        value = value.replace(reasoning, "")
            return value

        value = "" if returned is None else cleaned(returned)
        output = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return cls(exchanges=list(map(_lightened, exchanges)), output=redact(output), reasoning="\n\n".join(thoughts))

    @cached_property
    def tool_calls(self) -> list[ToolCall]:
        return [call for exchange in self.exchanges for call in exchange.reply.tool_calls]

    @property
    def calls_as_text(self) -> str:
        return "\n".join(map(str, self.tool_calls))

    @property
    def text(self) -> str:
        """The output. For a sample that only called tools, those calls."""
        return self.output if self.output.strip() else self.calls_as_text

    def tool_results(self) -> list[str | None]:
        """What the app sent back for each of `tool_calls`, or None where it sent nothing."""
        results: list[str | None] = []
        for position, exchange in enumerate(self.exchanges):
            calls = exchange.reply.tool_calls
            answers: dict[str, deque[str]] = defaultdict(deque)
            for later in self.exchanges[position + 1 :] if calls else []:
                for message in _last_tool_results(later.request.messages):
                    answers[str(message.get("tool_call_id") or message.get("name"))].append(
                        text_of(message.get("content"))
                    )
                if any(answers[call.id] for call in calls):
                    break
            results += [answers[call.id].popleft() if answers[call.id] else None for call in calls]
        return results

    @property
    def last_request(self) -> Request | None:
        return next((one.request for one in reversed(self.exchanges) if not one.request.is_embedding), None)

    @property
    def cut_off(self) -> bool:
        """An earlier step may be cut off by design, as a one-token classifier is. It counts if its text is output."""
        replies = [one.reply for one in self.exchanges if not one.request.is_embedding]
        shown = [reply for reply in replies[:-1] if len(reply.text) > _SHORT_ANSWER and reply.text in self.output]
        return any(reply.cut_off for reply in (*shown, *replies[-1:]))

    @property
    def origin(self) -> str:
        """Equal for two samples that made the same requests and gave the same output."""
        return digest(sorted(exchange.key for exchange in self.exchanges), without_clock(self.output))

    @property
    def usage(self) -> Usage:
        replies = [exchange.reply for exchange in self.exchanges]
        costs = [reply.cost for reply in replies if reply.cost is not None]
        return Usage(
            input_tokens=sum(reply.input_tokens for reply in replies),
            output_tokens=sum(reply.output_tokens for reply in replies),
            cost=sum(costs) if replies and len(costs) == len(replies) else None,
            seconds=sum(reply.seconds for reply in replies),
        )


def _is_reasoning_block(item: JsonValue) -> bool:
    kinds = ("thinking", "redacted_thinking", "reasoning")
    return isinstance(item, dict) and (item.get("type") in kinds or item.get("thought") is True)


def _last_tool_results(messages: list[Message]) -> list[Message]:
    """Those since the model last spoke. Earlier ones answer earlier calls, which may have had the same name."""
    spoke = max((place for place, message in enumerate(messages) if message.get("role") == "assistant"), default=-1)
    return [message for message in messages[spoke + 1 :] if message.get("role") in ("tool", "function")]


def _lightened(exchange: Exchange) -> Exchange:
    """Without the bytes that went over the wire. A run keeps every trace to its end."""
    request = exchange.request
    if request.forwarded:
        request = replace(request, forwarded=replace(request.forwarded, body=b""))
    return Exchange(exchange.key, request, replace(exchange.reply, body=None))


def empty_output(cut_off: bool) -> SampleFailed:
    spent = " The model reached its token limit first, perhaps by reasoning: raise max_tokens."
    return SampleFailed(f"the output was empty.{spent if cut_off else ''}")
