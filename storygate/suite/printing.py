"""Values as a template sees them: each prints as it was typed, and still works as what it stands for."""

import json
import operator
from collections.abc import Callable, Iterator
from typing import Any

from jinja2 import Undefined

from storygate.suite.cases import Case
from storygate.suite.values import JsonFloat, Numeral


class Null(str):
    """Empty text that still equals `none`."""

    def __eq__(self, other: object) -> bool:
        return other is None or other == ""

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


NULL = Null()


class _Typed:
    # The sandbox hides names that start with an underscore, so these can't shadow a case's own keys.
    _text: str | None = None
    _value: Any

    def __str__(self) -> str:
        return self._text or json.dumps(self._value, ensure_ascii=False)


class _Boolean(_Typed, int):
    pass


class _Float(_Typed, float):
    pass


class _List(_Typed, list[Any]):
    pass


class _Mapping(_Typed, dict[str, Any]):
    pass


def _number(value: Any) -> Any:
    return value._value.number if isinstance(value, _Number) else value


def _calculating(name: str, *, reflected: bool = False) -> Callable[[Any, Any], Any]:
    operation = getattr(operator, name)

    def method(self: Any, other: Any) -> Any:
        pair = (_number(self), _number(other)) if isinstance(_number(other), int | float) else (str(self), other)
        return operation(*(reversed(pair) if reflected else pair))

    return method


class _Number(_Typed, str):
    """A numeral. It is text beside text, and a number beside a number, so `price * 2` never repeats it."""

    def __bool__(self) -> bool:
        return bool(_number(self))

    def __float__(self) -> float:
        return float(_number(self))

    def __int__(self) -> int:
        return int(_number(self))

    def __abs__(self) -> Any:
        return abs(_number(self))

    def __neg__(self) -> Any:
        return -_number(self)

    def __round__(self, digits: int | None = None) -> Any:
        return round(_number(self), digits)

    def __format__(self, spec: str) -> str:
        return format(_number(self) if spec.endswith(tuple("defg%,")) else str(self), spec)


for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(_Number, f"__{_name}__", _calculating(_name))
for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(_Number, f"__{_name}__", _calculating(_name))
    setattr(_Number, f"__r{_name}__", _calculating(_name, reflected=True))


def template_fields(case: Case) -> dict[str, Any]:
    """The names that a template can use. Cases from other tools keep their fields under `vars`."""
    fields = {name: _wrapped(value, case.spellings.get(name)) for name, value in case.fields.items()}
    return fields["vars"] | fields if isinstance(fields.get("vars"), dict) else fields


def _wrapped(value: Any, text: str | None = None) -> Any:
    typed: _Typed
    match value:
        case None:
            return NULL
        case bool():
            typed = _Boolean(value)
        case JsonFloat():
            typed, text = _Float(value), value.text
        case Numeral():
            typed, text = _Number(value), str(value)
        case list():
            typed = _List(map(_wrapped, value))
        case dict():
            typed = _Mapping({key: _wrapped(item) for key, item in value.items()})
        case _:
            return value
    typed._value, typed._text = value, text
    return typed


def unwrapped(value: Any) -> Any:
    """The case's own value behind a template's, and anything else as it is."""
    return None if value is NULL else value._value if isinstance(value, _Typed) else value


def plain(value: Any) -> Any:
    """What a template worked out, as a JSON value."""
    if isinstance(value, Null | _Typed):
        return unwrapped(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | Iterator):
        return [plain(item) for item in value]
    if isinstance(value, Undefined):
        str(value)  # raises the error that names the missing field
    if callable(value):
        raise TypeError("a name stands for one of Jinja's functions. For a key called `items`, write x['items']")
    return value if value is None or isinstance(value, str | int | float) else str(value)


def printed(value: Any) -> str:
    """What `{{ value }}` puts in the text."""
    if isinstance(value, _Typed | str):
        return str(value)
    value = plain(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
