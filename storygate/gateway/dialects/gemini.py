"""Gemini's generateContent. The model, and whether the reply is streamed, are in the path."""

import json
from typing import Any

from storygate.gateway.dialects.dialect import Dialect, Json, assistant, chosen_tool, stopped_short, tool_result
from storygate.gateway.messages import FILTERED, Message, Reply, ToolCall

_FILTERS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY")


class Gemini(Dialect):
    name = "gemini"
    route = r"/models/(?P<model>[\w.-]+):(?:generateContent|(?P<streamed>streamGenerateContent))"
    key_header = "x-goog-api-key"
    conversation = ("systemInstruction", "system_instruction", "contents")

    def messages(self, body: Json) -> list[Message]:
        messages: list[Message] = []
        if system := _field(body, "systemInstruction", "system_instruction"):
            messages.append({"role": "system", "content": _text(system["parts"])})
        for turn in body["contents"]:
            parts = turn["parts"]
            if turn.get("role") == "model":
                messages.append(assistant(_text(parts), _tool_calls(parts)))
                continue
            for part in parts:
                if result := _field(part, "functionResponse", "function_response"):
                    content = json.dumps(result.get("response"), ensure_ascii=False)
                    messages.append(tool_result(result["name"], content))
                else:
                    messages.append({"role": "user", "content": part.get("text", f"[{next(iter(part))}]")})
        return messages

    def wanted_shape(self, params: Json) -> tuple[str | None, Json | None]:
        calling = (params.get("toolConfig") or {}).get("functionCallingConfig") or {}
        if calling.get("mode") == "ANY":
            tools = [tool for group in params["tools"] for tool in group.get("functionDeclarations", [])]
            field = "parameters" if "parameters" in tools[0] else "parametersJsonSchema"
            return chosen_tool(tools, next(iter(calling.get("allowedFunctionNames", [])), None), field)
        config = params.get("generationConfig") or {}
        if config.get("responseMimeType") != "application/json":
            return None, None
        return None, _field(config, "responseSchema", "responseJsonSchema") or {}

    def read(self, body: Json) -> Reply:
        blocked = (body.get("promptFeedback") or {}).get("blockReason")
        candidate = {} if blocked else body["candidates"][0]
        parts, ending = _parts(candidate), candidate.get("finishReason")
        usage = body.get("usageMetadata") or {}
        filtered = blocked or (ending if ending in _FILTERS else None)
        return Reply(
            text=_text(parts),
            version=body.get("modelVersion") or "",
            tool_calls=_tool_calls(parts),
            reasoning="".join(part.get("text", "") for part in parts if part.get("thought")),
            refusal=filtered and f"{FILTERED} ({filtered})",
            cut_off=ending == "MAX_TOKENS",
            input_tokens=usage.get("promptTokenCount", 0),
            output_tokens=usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0),
            cached_tokens=usage.get("cachedContentTokenCount", 0),
        )

    def assemble(self, events: list[Json]) -> Json:
        body = {name: value for event in events for name, value in event.items()}
        pieces = [event["candidates"][0] for event in events if event.get("candidates")]
        endings = [piece["finishReason"] for piece in pieces if piece.get("finishReason")]
        if not endings and not (body.get("promptFeedback") or {}).get("blockReason"):
            raise stopped_short()
        content = {"parts": [part for piece in pieces for part in _parts(piece)]}
        return body | {"candidates": [{"content": content, "finishReason": endings[-1] if endings else None}]}

    def write(self, reply: Reply, request: Json) -> Json:
        calls: list[Json] = [{"functionCall": {"name": call.name, "args": call.arguments}} for call in reply.tool_calls]
        content: Json = {"role": "model", "parts": calls or [{"text": reply.text}]}
        return {
            "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 0, "candidatesTokenCount": 0, "totalTokenCount": 0},
            "modelVersion": reply.version,
        }

    def events(self, body: Json) -> list[Json]:
        return [body]


def _field(mapping: Json, *spellings: str) -> Any:
    return next((mapping[name] for name in spellings if name in mapping), None)


def _parts(candidate: Json) -> list[Json]:
    return list((candidate.get("content") or {}).get("parts") or [])


def _text(parts: list[Json]) -> str:
    return "".join(part.get("text", "") for part in parts if not part.get("thought"))


def _tool_calls(parts: list[Json]) -> list[ToolCall]:
    """Ids are optional here, so a call and its result are matched by the tool's name."""
    calls = filter(None, (_field(part, "functionCall", "function_call") for part in parts))
    return [ToolCall.parsed(call["name"], call.get("args"), call["name"]) for call in calls]
