"""A loopback model provider that speaks the OpenAI and Anthropic wire formats.

It signs every output that it writes, so its judge knows which prompt an output came from.
A request that asks for a JSON object about signed outputs is a judging. Tests steer it by replacing:

    write(prompt)            the output's text; the signature is put in front, or in place of SIGNATURE
    truth(prompt)            {axis: score} and {trap: found} for one new output; the rest score 4, or are not found
    variety(prompts)         the variety reply, given the openings' prompts in the order shown
    phrase(reply, prompt)    the judge's reply as it is sent
    interfere(call)          a Response to send instead, or None
"""

import itertools
import json
import re
import time
from dataclasses import dataclass

from tests.standins.server import JsonServer, Response

SIGNED = re.compile(r"\bsig\d+z\b")
QUESTION = re.compile(r'"([\w.-]+)": \{"reason": "[^"]*", "(score|found)"')


@dataclass
class Call:
    kind: str  # write, judge or variety
    path: str
    headers: object
    body: dict
    prompt: str


class Provider(JsonServer):
    def __init__(self):
        super().__init__()
        self.write = lambda prompt: "hush " * 99
        self.truth = lambda prompt: {"calm": 2} if "frightening" in prompt else {}
        self.variety = lambda prompts: {"variety_score": 4, "duplicate_clusters": []}
        self.phrase = lambda reply, prompt: reply
        self.interfere = lambda call: None
        self.delays = {}  # seconds, by kind
        self.version = None
        self.tokens = (100, 100)
        self.calls = []
        self.written = {}  # signature: (prompt, truth)
        self._serial = itertools.count()

    def made(self, kind):
        return [call for call in self.calls if call.kind == kind]

    def handle_json(self, method, path, headers, body):
        prompt = "\n".join(
            _text(part) for part in [body.get("system"), *(m["content"] for m in body["messages"])] if part
        )
        kind = "variety" if '"variety_score"' in prompt else "judge" if QUESTION.search(prompt) else "write"
        call = Call(kind, path, headers, body, prompt)
        self.calls.append(call)
        time.sleep(self.delays.get(kind, 0))
        return self.interfere(call) or self.answer(call, getattr(self, f"_{kind}")(prompt))

    def _write(self, prompt):
        signature = f"sig{next(self._serial)}z"
        self.written[signature] = (prompt, self.truth(prompt))
        text = self.write(prompt)
        return text.replace("SIGNATURE", signature) if "SIGNATURE" in text else f"{signature} {text}"

    def _judge(self, prompt):
        signature = SIGNED.search(prompt)
        # An output that a command wrote has no signature, and is graded by its own text.
        source, truth = self.written[signature[0]] if signature else (prompt, self.truth(prompt))
        reply = {
            name: {"reason": f"That is how its {name} reads.", key: truth.get(name, 4 if key == "score" else False)}
            for name, key in QUESTION.findall(prompt)
        }
        return self.phrase(json.dumps(reply), source)

    def _variety(self, prompt):
        prompts = [self.written[signature][0] for signature in dict.fromkeys(SIGNED.findall(prompt))]
        return json.dumps({"repeated_motifs": [], "note": "Compared.", **self.variety(prompts)})

    def answer(self, call, text, cut_off=False, refusal=None):
        """`text` as a finished reply, in the wire format of the request."""
        model, (read, wrote) = self.version or call.body["model"], self.tokens
        if call.path.endswith("/messages"):
            block = {"type": "text", "text": text}
            if call.body.get("tools"):
                block = {
                    "type": "tool_use",
                    "id": "t",
                    "name": call.body["tools"][0]["name"],
                    "input": json.loads(text),
                }
            stop = "refusal" if refusal else "max_tokens" if cut_off else "end_turn"
            usage = {"input_tokens": read, "output_tokens": wrote}
            reply = {"type": "message", "role": "assistant", "content": [block], "stop_reason": stop, "usage": usage}
        else:
            message = {"role": "assistant", "content": text, "refusal": refusal}
            choice = {"index": 0, "message": message, "finish_reason": "length" if cut_off else "stop"}
            usage = {"prompt_tokens": read, "completion_tokens": wrote, "total_tokens": read + wrote}
            reply = {"object": "chat.completion", "created": 0, "choices": [choice], "usage": usage}
        return Response({"id": "reply", "model": model, **reply})


def failure(status, message="Something went wrong", **headers):
    return Response({"error": {"message": message}}, status, {k.replace("_", "-"): v for k, v in headers.items()})


def _text(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
