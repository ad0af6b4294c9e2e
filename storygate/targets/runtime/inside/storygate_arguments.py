"""Fits a case to a function's parameters, as the app's own caller or its web framework would."""

from __future__ import annotations

import contextlib
import enum
import inspect
import json
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from storygate.targets.runtime.inside.storygate_loader import Unusable
else:
    from storygate_loader import Unusable

Fields = dict[str, Any]
_NOTHING: Any = inspect.Parameter.empty
# Their `Query(...)`, `Depends(...)` and `Option(...)` stand where a default would, and are not values.
_FRAMEWORKS = ("fastapi", "typer")
_open_dependencies: list[object] = []  # a generator that is collected closes what it yielded


def call(
    function: Callable[..., Any], fields: Fields, *, positional: Sequence[Any] = (), named: Fields | None = None
) -> Any:
    """`positional` and `named` come from `generate.args`. Without them, fields replace defaults too."""
    args, kwargs = list(positional), dict(named or {})
    fields_replace_defaults = not positional and named is None
    for place, parameter in enumerate(parameters_of(function)):
        name = parameter.name
        kind, default = _declaration(parameter)
        if place < len(args) and parameter.kind is not parameter.KEYWORD_ONLY:
            args[place] = _as_declared(kind, args[place])
        elif name in kwargs:
            kwargs[name] = _as_declared(kind, kwargs[name])
        elif hasattr(default, "dependency"):
            kwargs[name] = _dependency(name, default.dependency or kind, fields)
        elif name in fields and (default is _NOTHING or fields_replace_defaults):
            kwargs[name] = _as_declared(kind, fields[name])
        elif default is _NOTHING:
            kwargs[name] = _made_for(name, kind, fields)
        elif default is not parameter.default:
            kwargs[name] = default
    return function(*args, **kwargs)


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Those with a name of their own, with annotations resolved where they can be."""
    hints: Fields = {}
    with contextlib.suppress(Exception):  # a name in an annotation may exist for type checkers alone
        hints = typing.get_type_hints(function.__init__ if inspect.isclass(function) else function, include_extras=True)
    return [
        parameter.replace(annotation=hints.get(parameter.name, parameter.annotation))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


def package_of(kind: object) -> str:
    return str(getattr(kind, "__module__", "")).partition(".")[0]


def _declaration(parameter: inspect.Parameter) -> tuple[Any, Any]:
    """Its type and its default."""
    kind, default = parameter.annotation, parameter.default
    if typing.get_origin(kind) is typing.Annotated:
        kind, *notes = typing.get_args(kind)
        default = next((note for note in notes if hasattr(note, "dependency")), default)
    options = typing.get_args(kind)
    if len(options) == 2 and options[1] is type(None):
        kind = options[0]
    if package_of(type(default)) in _FRAMEWORKS and hasattr(default, "default"):
        is_required = default.default is ... or package_of(type(default.default)) == "pydantic_core"
        default = _NOTHING if is_required else default.default
    return kind, default


def _dependency(name: str, provider: Callable[..., Any], fields: Fields) -> Any:
    value = call(provider, fields, named={})
    if inspect.isasyncgen(value):
        raise Unusable(f"gets `{name}` from an async generator, which only its server can run. Gate what it calls.")
    if inspect.iscoroutine(value):
        import asyncio

        return asyncio.run(value)
    if inspect.isgenerator(value):
        _open_dependencies.append(value)
        return next(value)
    return value


def _made_for(name: str, kind: Any, fields: Fields) -> Any:
    """A value for a parameter that the case has no field for."""
    if model_fields := _fields_of(kind):  # such as the body of a web request
        return _as_declared(kind, {field: value for field, value in fields.items() if field in model_fields})
    if name == "case" or _is_web_request(kind):
        return _as_declared(kind, fields)
    is_own_class = inspect.isclass(kind) and kind is not _NOTHING and package_of(kind) not in ("builtins", "typing")
    if is_own_class and not issubclass(kind, enum.Enum):
        with contextlib.suppress(Unusable, TypeError, ValueError):
            return call(kind, fields, named={})  # such as a model's client
    raise Unusable(
        f"needs `{name}`, and the case has no such field. It has: {', '.join(fields)}. "
        f"Add the field, or say what to pass in `generate.args`, as in `args: {{{name}: a_field}}`."
    )


def _fields_of(kind: object) -> Mapping[str, object]:
    return getattr(kind, "model_fields", None) or getattr(kind, "__dataclass_fields__", {})


def _is_web_request(kind: Any) -> bool:
    return package_of(kind) == "starlette" and getattr(kind, "__name__", "") == "Request"


def _as_declared(kind: Any, value: Any) -> Any:
    """A case holds plain data, and a parameter's annotation may ask for more."""
    if kind is str and type(value) in (int, float):
        return str(value)
    if isinstance(kind, enum.EnumMeta) and value is not None:
        return kind(value)
    if isinstance(value, dict) and _fields_of(kind):
        return kind.model_validate(value) if hasattr(kind, "model_validate") else kind(**value)
    if isinstance(value, list) and typing.get_origin(kind) is list and typing.get_args(kind):
        return [_as_declared(typing.get_args(kind)[0], item) for item in value]
    return _web_request(kind, value) if _is_web_request(kind) else value


def _web_request(kind: Any, body: object) -> object:
    unread = [{"type": "http.request", "body": json.dumps(body).encode()}]

    async def receive() -> object:
        import asyncio

        return unread.pop() if unread else await asyncio.Future()  # the client never hangs up

    headers = [(b"host", b"localhost"), (b"content-type", b"application/json")]
    scope = {"type": "http", "method": "POST", "path": "/", "query_string": b"", "headers": headers}
    return kind(scope | {"client": ("127.0.0.1", 0)}, receive)
