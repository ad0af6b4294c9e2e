"""Requests and traces as text for people and judges to read."""

import json
from collections.abc import Iterator

from storygate.gateway.dialects.chat import tool_calls_in
from storygate.gateway.messages import Message, Request, text_of
from storygate.result import Step
from storygate.targets.reasoning import split_reasoning
from storygate.targets.trace import Trace


def message_text(message: Message) -> str:
    """Without the reasoning of a model's earlier turn."""
    content = text_of(message.get("content"))
    if message.get("role") != "assistant":
        return content
    return "\n".join(filter(None, [split_reasoning(content)[1], *map(str, tool_calls_in(message))]))


def conversation(request: Request) -> str:
    return "\n".join(f"[{message.get('role')}]\n{message_text(message)}" for message in request.messages)


def whole_request(request: Request) -> str:
    """With its model and parameters, laid out for a diff."""
    settings = {"model": request.model.model} | request.model.params
    lines = [f"{name}: {json.dumps(value, ensure_ascii=False, indent=2)}" for name, value in settings.items()]
    return "\n".join([*lines, conversation(request)])


def steps(trace: Trace) -> Iterator[Step]:
    """A request that carries a conversation on shows only what it adds."""
    results = iter(trace.tool_results())
    shown: list[Message] = []
    params = None
    for exchange in trace.exchanges:
        request, reply = exchange.request, exchange.reply
        changed = request.model.params and request.model.params != params
        params = request.model.params
        yield Step(
            kind="request", name=request.model.model, text=json.dumps(params, ensure_ascii=False) if changed else ""
        )
        added = request.messages
        if shown and added[: len(shown)] == shown:
            added = [one for one in added[len(shown) :] if one.get("role") not in ("assistant", "tool", "function")]
        shown = request.messages
        yield from (Step(kind="message", name=str(one.get("role")), text=message_text(one)) for one in added)

        inline, text = split_reasoning(reply.text)
        if reasoning := "\n\n".join(filter(None, [reply.reasoning, inline])):
            yield Step(kind="reasoning", text=reasoning)
        if text:
            yield Step(kind="reply", text=text)
        for call in reply.tool_calls:
            yield Step(kind="tool_call", name=call.name, text=json.dumps(call.arguments, ensure_ascii=False))
            if (result := next(results)) is not None:
                yield Step(kind="tool_result", name=call.name, text=result)
    if trace.reasoning and not trace.exchanges:
        yield Step(kind="reasoning", text=trace.reasoning)
