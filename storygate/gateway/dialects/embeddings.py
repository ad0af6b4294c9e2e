"""OpenAI's embeddings. Their vectors go back to the app, and nothing grades them."""

import base64
import struct

from storygate.gateway.dialects.dialect import Dialect, Json, stopped_short
from storygate.gateway.messages import Message, Reply


class Embeddings(Dialect):
    name = "embeddings"
    route = r"/embeddings"
    conversation = ("input",)

    def messages(self, body: Json) -> list[Message]:
        return [{"role": "user", "content": text if isinstance(text, str) else "[tokens]"} for text in _inputs(body)]

    def wanted_shape(self, params: Json) -> tuple[str | None, Json | None]:
        return None, None

    def read(self, body: Json) -> Reply:
        tokens = (body.get("usage") or {}).get("prompt_tokens") or 0
        return Reply(f"[{len(body['data'])} embedded]", version=body.get("model") or "", input_tokens=tokens)

    def assemble(self, events: list[Json]) -> Json:
        raise stopped_short()  # they are never streamed

    def write(self, reply: Reply, request: Json) -> Json:
        size = request.get("dimensions") or (3072 if "large" in str(request.get("model")) else 1536)
        numbers = [size**-0.5] * size
        packed = base64.b64encode(struct.pack(f"<{size}f", *numbers)).decode()
        vector = packed if request.get("encoding_format") == "base64" else numbers
        data = [{"object": "embedding", "index": index, "embedding": vector} for index in range(len(_inputs(request)))]
        return {
            "object": "list",
            "model": reply.version,
            "data": data,
            "usage": {"prompt_tokens": 0, "total_tokens": 0},
        }

    def events(self, body: Json) -> list[Json]:
        return [body]


def _inputs(body: Json) -> list[object]:
    """One text, one list of tokens, or a list of either."""
    given = body["input"]
    return [given] if isinstance(given, str) or (given and isinstance(given[0], int)) else list(given)
