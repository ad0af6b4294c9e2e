"""The stand-in provider, for apps: every wire format, streams, tools and reasoning. It judges as its parent does.

Its model thinks, calls `look_up` for the order in the request when it has that tool, and then answers with the
order and whatever `state-…` the tool gave. Tests steer it by replacing:

    act(call)         the Turn that the model takes
    deliver(frames)   the frames of a stream as they are sent; raising ConnectionError hangs up
"""

import json
import re
import time
from dataclasses import dataclass

from tests.standins.formats import FORMATS, Turn, embeddings
from tests.standins.provider import QUESTION, Call, Provider
from tests.standins.server import Response

REASONING = "Privately, I suspect that this parcel fell off the van."
_ROUTES = {"completions": "chat", "responses": "responses", "messages": "messages", "models/": "gemini"}


@dataclass
class AppCall(Call):
    sent: bytes
    streamed: bool


class AppProvider(Provider):
    def __init__(self):
        super().__init__()
        self.reset()

    def reset(self):
        self.calls.clear()
        self.act = self.usual_turn
        self.deliver = iter
        self.interfere = lambda call: None
        self.write = lambda prompt: " ".join(dict.fromkeys(re.findall(r"order \d+|state-\w+", prompt))) + " ✓"

    def usual_turn(self, call):
        if '"look_up"' in call.prompt and "state-" not in call.prompt:
            order = re.search(r"order (\d+)", call.prompt)[1]
            return Turn(calls=[("look_up", {"order": order})], reasoning=REASONING)
        text = self._write(call.prompt)
        return Turn(json.dumps({"reply": text}) if '"reply"' in call.prompt else text, reasoning=REASONING)

    def handle_bytes(self, method, path, headers, sent):
        prompt, body = sent.decode(), json.loads(sent)
        if QUESTION.search(prompt.replace('\\"', '"')) or "variety_score" in prompt:
            return self.handle_json(method, path, headers, body)
        streamed = bool(body.get("stream")) or ":streamGenerateContent" in path
        call = AppCall("write", path, headers, body, prompt, sent, streamed)
        self.calls.append(call)
        time.sleep(self.delays.get("write", 0))
        if instead := self.interfere(call):
            return instead
        if path.endswith("/embeddings"):
            return Response(embeddings(body))
        [wire] = [FORMATS[name] for mark, name in _ROUTES.items() if mark in path]
        turn, model = self.act(call), body.get("model", "writer")
        return Response(self.deliver(wire.stream(turn, model)) if streamed else wire.whole(turn, model))
