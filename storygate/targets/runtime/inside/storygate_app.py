"""Calls an unchanged app's function, and takes whatever it returns.

The answer is `{"value": data}`, or `{"pieces": [...]}` for a stream. storygate/targets/returns.py reads it.
"""

from __future__ import annotations

import enum
import inspect
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from storygate.targets.runtime.inside import storygate_arguments as arguments
    from storygate.targets.runtime.inside.storygate_loader import Method, Unusable
else:
    import storygate_arguments as arguments
    from storygate_loader import Method, Unusable

# The attribute that holds the answer, in the result of an agent's run, by the package that defines it.
_RUN_RESULTS = {"agents": "final_output", "pydantic_ai": "output"}


def run(function: Callable[..., Any], args: list[Any] | dict[str, Any] | None, fields: dict[str, Any]) -> object:
    positional, named = (args, None) if isinstance(args, list) else ([], args)
    if isinstance(function, Method):
        function, named = _bound(function, named, fields)
    if flask_app := _flask_app(function):
        # A view reads its body from a global, and takes only the parts of its path as arguments.
        with flask_app.test_request_context(method="POST", json=positional[0] if positional else named or fields):
            value = flask_app.make_response(arguments.call(flask_app.ensure_sync(function), fields))
            return _response(value.status_code, value.mimetype, value.get_data())
    value = arguments.call(function, fields, positional=positional, named=named)
    if inspect.isawaitable(value) or _is_async_stream(value):
        return _to_its_end(_awaited(value))
    return _output(value)


def _bound(method: Method, named: dict[str, Any] | None, fields: dict[str, Any]) -> tuple[Any, dict[str, Any] | None]:
    """The method of a new instance, and the named arguments that its constructor did not take."""
    own = {parameter.name for parameter in arguments.parameters_of(method.owner)}
    given = {name: value for name, value in (named or {}).items() if name in own}
    instance = arguments.call(method.owner, fields, named=given)
    rest = {name: value for name, value in (named or {}).items() if name not in own}
    return getattr(instance, method.name), rest or None


def _flask_app(function: Callable[..., Any]) -> Any:
    """An app to serve the function, when it is a view that reads Flask's `request`."""
    flask, plain = sys.modules.get("flask"), inspect.unwrap(function)
    if not flask or not inspect.isfunction(plain) or "request" not in plain.__code__.co_names:
        return None
    if plain.__globals__.get("request") is not flask.request:
        return None
    apps = [value for value in plain.__globals__.values() if issubclass(type(value), flask.Flask)]
    return apps[0] if apps else flask.Flask(plain.__module__)


def _is_async_stream(value: object) -> bool:
    return hasattr(value, "__aiter__") or hasattr(value, "body_iterator")  # the latter is Starlette's response


def _to_its_end(work: Any) -> object:
    import asyncio

    if sys.version_info < (3, 10):  # noqa: UP036 - there, a lock made at import is bound to the thread's own loop
        return asyncio.get_event_loop().run_until_complete(work)
    return asyncio.run(work)


async def _awaited(value: Any) -> object:
    while inspect.isawaitable(value):
        value = await value
    if _is_async_stream(value):
        return _stream([piece async for piece in getattr(value, "body_iterator", value)])
    return _output(value)


def _output(value: Any) -> object:
    if hasattr(value, "status_code") and isinstance(getattr(value, "body", None), bytes):
        return _response(value.status_code, value.media_type, value.body)
    return _stream(list(value)) if isinstance(value, Iterator) else {"value": as_data(value)}


def _response(status: int, media_type: str | None, body: bytes) -> object:
    if status >= 400:
        raise Unusable(f"answered with status {status}: {body.decode(errors='replace')}")
    return {"value": json.loads(body)} if media_type == "application/json" else _stream([body])


def _stream(pieces: list[Any]) -> object:
    if any(isinstance(piece, bytes) for piece in pieces):  # a character may be split between two of them
        pieces = [b"".join(piece.encode() if isinstance(piece, str) else piece for piece in pieces if piece).decode()]
    return {"pieces": [as_data(piece) for piece in pieces if piece is not None]}


def as_data(value: Any) -> object:
    """The JSON form of a value. What has none is left for the encoder to refuse."""
    package = arguments.package_of(type(value))
    if package in _RUN_RESULTS and "RunResult" in type(value).__name__:
        return as_data(getattr(value, _RUN_RESULTS[package]))
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "__dataclass_fields__"):
        value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    if isinstance(value, Mapping):
        return {as_data(name): as_data(item) for name, item in value.items()}
    if isinstance(value, (set, frozenset)):
        value = sorted(value, key=repr)
    if isinstance(value, (list, tuple)):
        return [as_data(item) for item in value]
    if isinstance(value, enum.Enum):
        return as_data(value.value)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return str(value) if package in ("uuid", "pathlib") else value
