"""Anthropic's Messages."""

import json

from storygate.gateway.dialects.dialect import Dialect, Json, assistant, chosen_tool, stopped_short, tool_result
from storygate.gateway.messages import FILTERED, Message, Reply, ToolCall, text_of

_DELTA_FIELDS = ("text", "thinking", "partial_json")


class Messages(Dialect):
    name = "messages"
    route = r"/messages"
    key_header = "x-api-key"
    conversation = ("system", "messages")

    def messages(self, body: Json) -> list[Message]:
        messages: list[Message] = []
        if body.get("system"):
            messages.append({"role": "system", "content": text_of(body["system"])})
        for message in body["messages"]:
            content = message["content"]
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            if message["role"] == "assistant":
                messages.append(assistant(_joined(blocks, "text"), _tool_calls(blocks)))
                continue
            results = [block for block in blocks if block["type"] == "tool_result"]
            messages += [tool_result(block["tool_use_id"], text_of(block.get("content"))) for block in results]
            if others := [block for block in blocks if block["type"] != "tool_result"]:
                messages.append({"role": message["role"], "content": text_of(others)})
        return messages

    def wanted_shape(self, params: Json) -> tuple[str | None, Json | None]:
        choice = params.get("tool_choice") or {}
        if choice.get("type") in ("tool", "any"):
            return chosen_tool(params["tools"], choice.get("name"), "input_schema")
        shape = (params.get("output_config") or {}).get("format") or params.get("output_format") or {}
        return None, shape.get("schema")

    def read(self, body: Json) -> Reply:
        blocks, usage, ending = body["content"], body.get("usage") or {}, body.get("stop_reason")
        text = _joined(blocks, "text")
        cached, written = (usage.get(f"cache_{use}_input_tokens") or 0 for use in ("read", "creation"))
        return Reply(
            text=text,
            version=body.get("model") or "",
            tool_calls=_tool_calls(blocks),
            reasoning=_joined(blocks, "thinking"),
            refusal=(text or FILTERED) if ending == "refusal" else None,
            cut_off=ending in ("max_tokens", "model_context_window_exceeded"),
            input_tokens=(usage.get("input_tokens") or 0) + cached + written,
            output_tokens=usage.get("output_tokens") or 0,
            cached_tokens=cached,
            cache_write_tokens=written,
        )

    def assemble(self, events: list[Json]) -> Json:
        body: Json = {}
        blocks: dict[int, Json] = {}
        for event in events:
            match event["type"]:
                case "message_start":
                    body = event["message"]
                case "content_block_start":
                    blocks[event["index"]] = event["content_block"]
                case "content_block_delta":
                    block = blocks[event["index"]]
                    for field in event["delta"].keys() & _DELTA_FIELDS:
                        block[field] = block.get(field, "") + event["delta"][field]
                case "message_delta":
                    counts = {name: count for name, count in (event.get("usage") or {}).items() if count}
                    body |= event["delta"] | {"usage": (body.get("usage") or {}) | counts}
                case "message_stop":
                    return body | {"content": list(blocks.values())}
        raise stopped_short()

    def write(self, reply: Reply, request: Json) -> Json:
        blocks = [
            {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments} for call in reply.tool_calls
        ]
        return {
            "id": "msg_storygate",
            "type": "message",
            "role": "assistant",
            "model": reply.version,
            "content": blocks or [{"type": "text", "text": reply.text}],
            "stop_reason": "tool_use" if blocks else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }

    def events(self, body: Json) -> list[Json]:
        events: list[Json] = [{"type": "message_start", "message": body | {"content": [], "stop_reason": None}}]
        for index, block in enumerate(body["content"]):
            if block["type"] == "text":
                start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                start, delta = (
                    block | {"input": {}},
                    {"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
                )
            events += [
                {"type": "content_block_start", "index": index, "content_block": start},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]
        ending = {"stop_reason": body["stop_reason"], "stop_sequence": None}
        return [*events, {"type": "message_delta", "delta": ending, "usage": body["usage"]}, {"type": "message_stop"}]


def _joined(blocks: list[Json], kind: str) -> str:
    return "".join(block[kind] for block in blocks if block["type"] == kind)


def _tool_calls(blocks: list[Json]) -> list[ToolCall]:
    uses = [block for block in blocks if block["type"].endswith("tool_use")]
    return [ToolCall.parsed(use["name"], use.get("partial_json") or use.get("input"), use.get("id")) for use in uses]
