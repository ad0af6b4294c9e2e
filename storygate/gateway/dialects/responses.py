"""OpenAI's Responses."""

from storygate.gateway.dialects.dialect import (
    Dialect,
    Json,
    arguments_text,
    assistant,
    chosen_tool,
    raise_reported_error,
    stopped_short,
    tool_result,
)
from storygate.gateway.messages import FILTERED, Message, Reply, ToolCall, text_of

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class Responses(Dialect):
    name = "responses"
    route = r"/responses"
    conversation = ("instructions", "input")

    def messages(self, body: Json) -> list[Message]:
        messages: list[Message] = []
        if body.get("instructions"):
            messages.append({"role": "system", "content": text_of(body["instructions"])})
        items = body.get("input") or []
        for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
            kind = item.get("type") or "message"
            if kind == "message":
                messages.append({"role": item["role"], "content": text_of(item["content"])})
            elif kind.endswith("_call_output"):
                messages.append(tool_result(item.get("call_id"), text_of(item.get("output"))))
            elif kind.endswith("_call"):
                messages.append(assistant("", [_tool_call(item)]))
        return messages

    def wanted_shape(self, params: Json) -> tuple[str | None, Json | None]:
        choice = params.get("tool_choice")
        if choice == "required" or isinstance(choice, dict):
            return chosen_tool(params["tools"], choice.get("name") if isinstance(choice, dict) else None, "parameters")
        shape = (params.get("text") or {}).get("format") or {}
        return None, shape.get("schema", {}) if "json" in shape.get("type", "") else None

    def read(self, body: Json) -> Reply:
        raise_reported_error(body)
        items, usage = body["output"], body.get("usage") or {}
        parts = [part for item in items if item["type"] == "message" for part in item["content"]]
        thoughts = [item.get("content") or item.get("summary") for item in items if item["type"] == "reasoning"]
        stopped_by = (body.get("incomplete_details") or {}).get("reason")
        filtered = FILTERED if stopped_by == "content_filter" else None
        return Reply(
            text="".join(part["text"] for part in parts if part["type"] == "output_text"),
            version=body.get("model") or "",
            tool_calls=[_tool_call(item) for item in items if item["type"].endswith("_call")],
            reasoning=text_of(thoughts),
            refusal=next((part["refusal"] for part in parts if part["type"] == "refusal"), filtered),
            cut_off=stopped_by == "max_output_tokens",
            input_tokens=usage.get("input_tokens") or 0,
            output_tokens=usage.get("output_tokens") or 0,
            cached_tokens=(usage.get("input_tokens_details") or {}).get("cached_tokens") or 0,
        )

    def assemble(self, events: list[Json]) -> Json:
        for event in reversed(events):
            if event.get("type") in _LAST_EVENTS:
                return dict(event["response"])
        raise stopped_short()

    def write(self, reply: Reply, request: Json) -> Json:
        part = {"type": "output_text", "text": reply.text, "annotations": [], "logprobs": []}
        items: list[Json] = [
            {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments_text(call)}
            for call in reply.tool_calls
        ] or [{"type": "message", "role": "assistant", "content": [part]}]
        usage: Json = dict.fromkeys(("input_tokens", "output_tokens", "total_tokens"), 0)
        usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
        return {
            "id": "resp_storygate",
            "object": "response",
            "created_at": 1,
            "status": "completed",
            "model": reply.version,
            "output": [item | {"id": f"item_{n}", "status": "completed"} for n, item in enumerate(items)],
            "usage": usage,
            "tools": [],
            "tool_choice": "auto",
            "parallel_tool_calls": True,
        }

    def events(self, body: Json) -> list[Json]:
        steps: list[tuple[str, Json]] = [("created", {"response": body | {"status": "in_progress", "output": []}})]
        for index, item in enumerate(body["output"]):
            place = {"output_index": index, "item_id": item["id"]}
            if item["type"] == "message":
                [part] = item["content"]
                place["content_index"] = 0
                steps += [
                    ("output_item.added", place | {"item": item | {"content": []}}),
                    ("content_part.added", place | {"part": part | {"text": ""}}),
                    ("output_text.delta", place | {"delta": part["text"], "logprobs": []}),
                    ("output_text.done", place | {"text": part["text"], "logprobs": []}),
                    ("content_part.done", place | {"part": part}),
                ]
            else:
                steps += [
                    ("output_item.added", place | {"item": item | {"arguments": ""}}),
                    ("function_call_arguments.delta", place | {"delta": item["arguments"]}),
                ]
            steps.append(("output_item.done", place | {"item": item}))
        steps.append(("completed", {"response": body}))
        return [{"type": f"response.{kind}", "sequence_number": n} | fields for n, (kind, fields) in enumerate(steps)]


def _tool_call(item: Json) -> ToolCall:
    """The provider's own tools have no name but their type, such as `web_search_call`."""
    given = (item[field] for field in ("arguments", "input", "action", "queries", "code") if field in item)
    name = item.get("name") or item["type"].removesuffix("_call")
    return ToolCall.parsed(name, next(given, None), item.get("call_id") or item.get("id"))
