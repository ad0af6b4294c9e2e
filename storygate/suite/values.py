"""A case's values, kept as they were typed. Each class here is still a plain JSON value to other code."""

import re
from collections.abc import Callable, Iterator
from typing import Any

_LARGEST_IN_JAVASCRIPT = 2**53 - 1
_DECIMAL = re.compile(r"[+-]?((0|[1-9]\d{0,99})(\.\d*)?|\.\d+)([eE][+-]?\d\d?)?", re.ASCII)
_BOOLEANS = {"true": True, "false": False}


class Numeral(str):
    """Text such as `24.50`, which a number would not print back. Templates can still calculate with it."""

    number: float

    @classmethod
    def of(cls, text: str, number: float) -> "Numeral":
        numeral = cls(text)
        numeral.number = number
        return numeral


class JsonFloat(float):
    """A number from a JSON file. It is a number to app code, and a template prints its `text`."""

    text: str

    @classmethod
    def parse(cls, text: str) -> float:
        number = cls(text)
        number.text = text
        return number


class Image(str):
    """A committed image. The text names its path and hash, so that reports and keys never hold the bytes."""

    url: str  # a data URL


class Record(dict[str, Any]):
    """One entry's fields. `spellings` holds the text of booleans and list cells, such as `TRUE`, by field."""

    def __init__(self) -> None:
        super().__init__()
        self.spellings: dict[str, str] = {}

    def overlaid(self, other: "Record") -> "Record":
        both = Record()
        both.update(self | other)
        both.spellings = {name: text for name, text in self.spellings.items() if name not in other} | other.spellings
        return both


def scalar(text: str) -> str | bool | float:
    """What a cell or an unquoted YAML value stands for."""
    if text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    if not _DECIMAL.fullmatch(text):
        return text
    number = int(text) if text.lstrip("+-").isdigit() else float(text)
    # JavaScript prints 2.0 as 2, writes exponents its own way, and rounds long integers.
    alike_in_javascript = abs(number) <= _LARGEST_IN_JAVASCRIPT and not text.endswith(".0") and "e" not in text
    return number if alike_in_javascript and str(number) == text else Numeral.of(text, number)


def as_number(value: Any) -> Any:
    """The number that a value spells, or else the value. Exports often put their numbers in quotes."""
    if isinstance(value, Numeral):
        return value.number
    return float(value) if isinstance(value, str) and re.fullmatch(r"\d{1,9}(\.\d+)?", value) else value


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Every value inside lists and mappings, with a path such as `photos.0`."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}.{key}" if path else str(key))
    else:
        yield path, value


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which every value inside lists and mappings has gone through `change`."""
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(item, change) for item in value]
    return change(value)


def for_code(value: Any) -> Any:
    """A value as app code gets it: an image is its data URL."""
    return map_leaves(value, lambda leaf: leaf.url if isinstance(leaf, Image) else leaf)
