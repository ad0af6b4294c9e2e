"""One turn of a model in each provider's wire format, whole and as a stream. It shares no code with the recorder."""

import base64
import json
import struct
import textwrap
import uuid
from dataclasses import dataclass, field

READ, WRITTEN = 120, 30  # tokens


@dataclass
class Turn:
    text: str = ""
    calls: list = field(default_factory=list)  # each a tool's name and its arguments
    reasoning: str = ""
    ending: str = "done"  # or `limit`, or `filter`


def _id(kind):
    return f"{kind}_{uuid.uuid4().hex}"


def _pieces(text):
    return textwrap.wrap(text, 9, drop_whitespace=False, replace_whitespace=False, expand_tabs=False)


def _frame(event, ending="\n\n"):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}{ending}".encode()


class Chat:
    path = "/v1/chat/completions"

    def whole(self, turn, model):
        message = {"role": "assistant", "content": turn.text or None, "refusal": None}
        if turn.reasoning:
            message["reasoning"] = turn.reasoning
        if turn.calls:
            message["tool_calls"] = [
                {"id": _id("call"), "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
                for name, arguments in turn.calls
            ]
        done = "tool_calls" if turn.calls else "stop"
        ending = {"limit": "length", "filter": "content_filter"}.get(turn.ending, done)
        return {
            "id": _id("chatcmpl"),
            "object": "chat.completion",
            "created": 1700000000,
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": {"prompt_tokens": READ, "completion_tokens": WRITTEN, "total_tokens": READ + WRITTEN},
        }

    def stream(self, turn, model):
        body = self.whole(turn, model)
        [choice] = body["choices"]
        deltas = [{"role": "assistant", "content": ""}]
        deltas += [{"reasoning": piece} for piece in _pieces(turn.reasoning)]
        deltas += [{"content": piece} for piece in _pieces(turn.text)]
        for index, call in enumerate(choice["message"].get("tool_calls", [])):
            tool = call["function"]
            pieces = [call | {"function": tool | {"arguments": ""}}]
            pieces += [{"function": {"arguments": piece}} for piece in _pieces(tool["arguments"])]
            deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in pieces]
        chunk = body | {"object": "chat.completion.chunk", "usage": None}
        events = [chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
        events.append(chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]})
        events.append(chunk | {"choices": [], "usage": body["usage"]})
        return [*map(_frame, events), b"data: [DONE]\n\n"]


class Responses:
    path = "/v1/responses"

    def whole(self, turn, model):
        items = []
        if turn.reasoning:
            summary = [{"type": "summary_text", "text": turn.reasoning}]
            items.append({"type": "reasoning", "id": _id("rs"), "summary": summary})
        if turn.text:
            content = [{"type": "output_text", "text": turn.text, "annotations": []}]
            items.append({"type": "message", "id": _id("msg"), "role": "assistant", "content": content})
        for name, arguments in turn.calls:
            call = {"call_id": _id("call"), "name": name, "arguments": json.dumps(arguments)}
            items.append({"type": "function_call", "id": _id("fc"), **call})
        reason = {"limit": "max_output_tokens", "filter": "content_filter"}.get(turn.ending)
        return {
            "id": _id("resp"),
            "object": "response",
            "created_at": 1700000000,
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "error": None,
            "model": model,
            "output": [item | {"status": "completed"} for item in items],
            "tools": [],
            "tool_choice": "auto",
            "parallel_tool_calls": True,
            "usage": {
                "input_tokens": READ,
                "output_tokens": WRITTEN,
                "total_tokens": READ + WRITTEN,
                "input_tokens_details": {"cached_tokens": 0},
                "output_tokens_details": {"reasoning_tokens": 0},
            },
        }

    def stream(self, turn, model):
        body = self.whole(turn, model)
        begun = body | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
        steps = [("created", {"response": begun})]
        for index, item in enumerate(body["output"]):
            place = {"output_index": index}
            blank = {name: type(item[name])() for name in item.keys() & {"summary", "content", "arguments"}}
            steps.append(("output_item.added", place | {"item": item | blank}))
            steps += [(kind, place | {"item_id": item["id"]} | fields) for kind, fields in self._within(item)]
            steps.append(("output_item.done", place | {"item": item}))
        steps.append((body["status"], {"response": body}))
        return [
            _frame({"type": f"response.{kind}", "sequence_number": n, **rest}) for n, (kind, rest) in enumerate(steps)
        ]

    def _within(self, item):
        if item["type"] == "function_call":
            return [("function_call_arguments.delta", {"delta": piece}) for piece in _pieces(item["arguments"])]
        if item["type"] == "reasoning":
            [part], place = item["summary"], {"summary_index": 0}
            part_event, text_event = "reasoning_summary_part", "reasoning_summary_text"
        else:
            [part], place = item["content"], {"content_index": 0}
            part_event, text_event = "content_part", "output_text"
        return [
            (f"{part_event}.added", place | {"part": part | {"text": ""}}),
            *((f"{text_event}.delta", place | {"delta": piece}) for piece in _pieces(part["text"])),
            (f"{text_event}.done", place | {"text": part["text"]}),
            (f"{part_event}.done", place | {"part": part}),
        ]


class Messages:
    path = "/v1/messages"

    def whole(self, turn, model):
        blocks = [{"type": "thinking", "thinking": turn.reasoning, "signature": "c2ln"}] if turn.reasoning else []
        blocks += [{"type": "text", "text": turn.text}] if turn.text else []
        blocks += [{"type": "tool_use", "id": _id("toolu"), "name": name, "input": given} for name, given in turn.calls]
        done = "tool_use" if turn.calls else "end_turn"
        return {
            "id": _id("msg"),
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": blocks,
            "stop_reason": {"limit": "max_tokens", "filter": "refusal"}.get(turn.ending, done),
            "stop_sequence": None,
            "usage": {"input_tokens": READ, "output_tokens": WRITTEN},
        }

    def stream(self, turn, model):
        body = self.whole(turn, model)
        begun = body | {"content": [], "stop_reason": None, "usage": {"input_tokens": READ, "output_tokens": 1}}
        events = [{"type": "message_start", "message": begun}, {"type": "ping"}]
        for index, block in enumerate(body["content"]):
            if (kind := block["type"]) == "tool_use":
                blank, text = {"input": {}}, json.dumps(block["input"])
                deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(text)]
            else:
                blank = {kind: ""}
                deltas = [{"type": f"{kind}_delta", kind: piece} for piece in _pieces(block[kind])]
            if kind == "thinking":
                deltas.append({"type": "signature_delta", "signature": block["signature"]})
            events.append({"type": "content_block_start", "index": index, "content_block": block | blank})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        ending = {"stop_reason": body["stop_reason"], "stop_sequence": None}
        events.append({"type": "message_delta", "delta": ending, "usage": {"output_tokens": WRITTEN}})
        return [*map(_frame, events), _frame({"type": "message_stop"})]


class Gemini:
    path = "/v1beta/models/writer:generateContent"

    def whole(self, turn, model):
        return self._chunk(self._parts(turn, lambda text: [text] if text else []), model, turn.ending)

    def stream(self, turn, model):
        parts = self._parts(turn, _pieces)
        chunks = [*(self._chunk([part], model) for part in parts[:-1]), self._chunk(parts[-1:], model, turn.ending)]
        return [_frame(chunk, "\r\n\r\n") for chunk in chunks]

    def _parts(self, turn, split):
        return [
            *({"text": piece, "thought": True} for piece in split(turn.reasoning)),
            *({"text": piece} for piece in split(turn.text)),
            *({"functionCall": {"name": name, "args": arguments}} for name, arguments in turn.calls),
        ]

    def _chunk(self, parts, model, ending=None):
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}}
        if ending:
            candidate["finishReason"] = {"done": "STOP", "limit": "MAX_TOKENS", "filter": "SAFETY"}[ending]
        usage = {"promptTokenCount": READ, "candidatesTokenCount": WRITTEN, "totalTokenCount": READ + WRITTEN}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}


FORMATS = {"chat": Chat(), "responses": Responses(), "messages": Messages(), "gemini": Gemini()}


def embeddings(request):
    """Each text's vector starts with its length."""
    texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
    vectors = [[float(len(text)), 0.5] for text in texts]
    if request.get("encoding_format") == "base64":
        vectors = [base64.b64encode(struct.pack("<2f", *vector)).decode() for vector in vectors]
    data = [{"object": "embedding", "index": index, "embedding": vector} for index, vector in enumerate(vectors)]
    return {"object": "list", "model": request["model"], "data": data, "usage": {"prompt_tokens": 4, "total_tokens": 4}}
