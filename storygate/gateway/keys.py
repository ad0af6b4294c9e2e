"""When two requests are the same one: the keys under which their replies are stored."""

import json
from collections.abc import Iterator

from storygate.gateway import names
from storygate.gateway.clock import without_clock
from storygate.gateway.messages import Request
from storygate.hashing import digest
from storygate.suite.config import Model

# They label a request for the provider's records, are often new each time, and never reach the model.
_LABELS = ("user", "metadata", "safety_identifier", "prompt_cache_key")
_HEADERS_THAT_MATTER = ("anthropic-beta", "anthropic-version", "openai-beta")


def identity(model: Model) -> object:
    return model.model, model.params, names.endpoint(model)


def request_key(request: Request, case: str, *, hides_clock: bool, since: float | None = None) -> str:
    """`since` is when the request's sample began."""

    def shown(value: object) -> str:
        text = json.dumps(value, ensure_ascii=False)
        return without_clock(text, since=since) if hides_clock else text

    if forwarded := request.forwarded:
        body = {name: value for name, value in json.loads(forwarded.body).items() if name not in _LABELS}
        headers = [forwarded.headers.get(name) for name in _HEADERS_THAT_MATTER]
        return digest(forwarded.url, headers, shown(body), case)
    messages = json.loads(shown(request.messages)) if hides_clock else request.messages
    key = digest(identity(request.model), messages, case)
    # A model answers a schema's fields in their order. The order of the parameters themselves never reaches it.
    orders = [order for _, value in sorted(request.model.params.items()) for order in _key_orders(value)]
    return digest(key, orders) if orders else key


def format_1_key(request: Request, case: str) -> str | None:
    """The key that release 0.1 gave a request. Its replies lack their tool calls, so those with tools have none."""
    if request.forwarded or request.model.params.keys() & {"tools", "functions"}:
        return None
    return digest(identity(request.model), request.messages, case)


def _key_orders(value: object) -> Iterator[list[str]]:
    if isinstance(value, dict):
        if len(value) > 1:
            yield list(value)
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _key_orders(item)
