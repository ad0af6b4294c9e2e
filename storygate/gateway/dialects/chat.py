"""OpenAI's chat completions, which most other hosts speak too."""

from collections import defaultdict

from storygate.gateway.dialects.dialect import Dialect, Json, assistant, chosen_tool, stopped_short
from storygate.gateway.faults import require_finished
from storygate.gateway.messages import FILTERED, Message, Reply, ToolCall, text_of

_TEXT_FIELDS = ("content", "refusal", "reasoning_content", "reasoning")


class Chat(Dialect):
    name = "chat"
    route = r"/chat/completions"
    conversation = ("messages",)
    last_event = "[DONE]"

    def messages(self, body: Json) -> list[Message]:
        return [dict(message) for message in body["messages"]]

    def wanted_shape(self, params: Json) -> tuple[str | None, Json | None]:
        choice = params.get("tool_choice")
        if choice == "required" or isinstance(choice, dict):
            name = choice.get("function", {}).get("name") if isinstance(choice, dict) else None
            return chosen_tool([tool["function"] for tool in params["tools"]], name, "parameters")
        shape = params.get("response_format") or {}
        return None, shape.get("json_schema", {}).get("schema", {}) if "json" in shape.get("type", "") else None

    def read(self, body: Json) -> Reply:
        choices, usage = body["choices"], body.get("usage") or {}
        message, ending = choices[0]["message"], choices[0].get("finish_reason")
        require_finished(ending)
        filtered = FILTERED if ending == "content_filter" else None
        return Reply(
            text=text_of(message.get("content")),
            version=body.get("model") or "",
            tool_calls=[call for choice in choices for call in tool_calls_in(choice["message"])],
            reasoning=text_of(message.get("reasoning_content") or message.get("reasoning")),
            refusal=message.get("refusal") or filtered,
            cut_off=ending == "length",
            input_tokens=usage.get("prompt_tokens") or 0,
            output_tokens=usage.get("completion_tokens") or 0,
            cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
            cost=usage["cost"] if isinstance(usage.get("cost"), int | float) else None,
        )

    def assemble(self, events: list[Json]) -> Json:
        body: Json = {}
        parts: dict[int, list[Json]] = defaultdict(list)
        for event in events:
            body |= {name: event[name] for name in ("model", "usage") if event.get(name)}
            for choice in event.get("choices") or []:
                parts[choice.get("index", 0)].append(choice)
        choices = [_whole_choice(parts[index]) for index in sorted(parts)]
        if not choices or not choices[0]["finish_reason"]:
            raise stopped_short()
        return body | {"choices": choices}

    def write(self, reply: Reply, request: Json) -> Json:
        ending = "length" if reply.cut_off else "tool_calls" if reply.tool_calls else "stop"
        message = assistant(reply.text, reply.tool_calls)
        if not reply.tool_calls:
            message["content"] = reply.text
        return {
            "id": "chatcmpl-storygate",
            "object": "chat.completion",
            "created": 1,
            "model": reply.version,
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": {
                "prompt_tokens": reply.input_tokens,
                "completion_tokens": reply.output_tokens,
                "total_tokens": reply.input_tokens + reply.output_tokens,
            },
        }

    def events(self, body: Json) -> list[Json]:
        [choice] = body["choices"]
        delta = choice["message"]
        for index, call in enumerate(delta.get("tool_calls", [])):
            call["index"] = index
        chunk = body | {"object": "chat.completion.chunk"}
        return [
            chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}], "usage": None},
            chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
        ]


def tool_calls_in(message: Json) -> list[ToolCall]:
    calls = list(message.get("tool_calls") or [])
    if older := message.get("function_call"):  # its result comes back under the function's name
        calls.append({"id": older["name"], "function": older})
    tools = [(call.get("id"), call.get("function") or call["custom"]) for call in calls]
    return [ToolCall.parsed(tool["name"], tool.get("arguments", tool.get("input")), id) for id, tool in tools]


def _whole_choice(parts: list[Json]) -> Json:
    deltas = [part.get("delta") or {} for part in parts]
    message: Json = {name: "".join(text_of(delta.get(name)) for delta in deltas) for name in _TEXT_FIELDS}
    calls: list[Json] = []
    by_index: dict[int, Json] = {}
    for delta in deltas:
        older = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for piece in delta.get("tool_calls") or older:
            tool, index = piece.get("function") or piece.get("custom") or {}, piece.get("index", 0)
            # Some hosts give every call the same index, and tell them apart by id.
            if index not in by_index or piece.get("id") not in (None, "", by_index[index]["id"]):
                by_index[index] = {"id": piece.get("id") or tool.get("name"), "function": {"name": "", "arguments": ""}}
                calls.append(by_index[index])
            whole = by_index[index]["function"]
            whole["name"] = whole["name"] or tool.get("name") or ""
            whole["arguments"] += tool.get("arguments") or tool.get("input") or ""
    endings = [part["finish_reason"] for part in parts if part.get("finish_reason")]
    return {"message": message | {"tool_calls": calls}, "finish_reason": endings[-1] if endings else None}
