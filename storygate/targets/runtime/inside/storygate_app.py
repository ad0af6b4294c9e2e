"""Calls an unchanged app's function: fits the case to its parameters, and takes whatever it returns."""

from __future__ import annotations

import contextlib
import enum
import inspect
import sys
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from storygate.targets.runtime.inside.storygate_loader import Unusable
else:
    from storygate_loader import Unusable


def run(function: Callable[..., Any], args: list[Any] | None, fields: dict[str, Any]) -> object:
    """The function's output as plain data. Without `args`, it gets the fields that its parameters name."""
    parameters = [
        parameter
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    hints: dict[str, Any] = {parameter.name: parameter.annotation for parameter in parameters}
    with contextlib.suppress(Exception):  # a name in an annotation may exist for type checkers alone
        hints |= typing.get_type_hints(function)
    if args is None:
        given = _from_fields(parameters, hints, fields)
        value = function(**{name: _as_declared(hints[name], given[name]) for name in given})
    else:
        kinds = [hints[parameter.name] for parameter in parameters] + [None] * len(args)
        value = function(*map(_as_declared, kinds, args))
    if inspect.isawaitable(value) or _is_async_stream(value):
        return _to_its_end(_awaited(value))
    return _output(value)


def _from_fields(parameters: list[inspect.Parameter], hints: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    given = {}
    for parameter in parameters:
        name = parameter.name
        if name in fields:
            given[name] = fields[name]
        elif parameter.default is not parameter.empty:
            continue
        elif model_fields := _fields_of(hints[name]):  # such as the body of a web request
            given[name] = {field: value for field, value in fields.items() if field in model_fields}
        elif name == "case":
            given[name] = fields
        else:
            raise Unusable(
                f"needs `{name}`, and the case has no such field. It has: {', '.join(fields)}. "
                "Add the field, or say what to pass in `generate.args`."
            )
    return given


def _fields_of(kind: object) -> Mapping[str, object]:
    return getattr(kind, "model_fields", None) or getattr(kind, "__dataclass_fields__", {})


def _as_declared(kind: Any, value: Any) -> Any:
    """A case holds plain data, and a parameter's annotation may ask for more."""
    if kind is str and type(value) in (int, float):
        return str(value)
    if isinstance(kind, type) and issubclass(kind, enum.Enum):
        return kind(value)
    if isinstance(value, dict) and _fields_of(kind):
        return kind.model_validate(value) if hasattr(kind, "model_validate") else kind(**value)
    if isinstance(value, list) and typing.get_origin(kind) is list and typing.get_args(kind):
        return [_as_declared(typing.get_args(kind)[0], item) for item in value]
    return value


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
        return _joined([piece async for piece in getattr(value, "body_iterator", value)])
    return _output(value)


def _output(value: Any) -> object:
    return _joined(list(value)) if isinstance(value, Iterator) else as_data(value)


def _joined(pieces: list[Any]) -> object:
    pieces = [piece for piece in pieces if piece is not None]
    if all(isinstance(piece, (str, bytes)) for piece in pieces):
        return b"".join(piece.encode() if isinstance(piece, str) else piece for piece in pieces).decode()
    if hasattr(pieces[0], "choices"):
        raise Unusable("returned the SDK's own stream. Gate the function that reads the text out of it.")
    return as_data(pieces)


def as_data(value: Any) -> object:
    """The JSON form of a value. What has none is left for the encoder to refuse."""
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
    return str(value) if type(value).__module__.partition(".")[0] in ("uuid", "pathlib") else value
