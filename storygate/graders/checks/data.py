"""Compares what a model gave with what was expected, as data."""

import unicodedata
from typing import Any

from storygate.suite.checks import as_text
from storygate.suite.values import Numeral


class Cell(str):
    """A number, a boolean or a blank from a table. A cell has no type, so it stands for its text too."""

    value: Any

    @classmethod
    def of(cls, value: Any) -> "Cell":
        cell = cls("" if value is None else as_text(value))
        cell.value = value
        return cell


def spelled_value(leaf: Any) -> Any:
    """The number, boolean or null that a cell or a numeral such as `24.50` stands for. Anything else as it is."""
    if isinstance(leaf, Cell):
        return leaf.value
    return leaf.number if isinstance(leaf, Numeral) else leaf


def comparable(text: str, *, ignore_case: bool) -> str:
    """Line ends, and the two ways to store an accent, differ where no reader can see."""
    text = text.replace("\r\n", "\n")
    return unicodedata.normalize("NFC", text.casefold() if ignore_case else text)


def same(actual: Any, wanted: Any, *, ignore_case: bool = False, more_keys: bool = False) -> bool:
    """With `more_keys`, an object may have keys that aren't wanted, at any depth."""

    def compare(actual: Any, wanted: Any) -> bool:
        if isinstance(wanted, dict) and isinstance(actual, dict):
            keys_fit = wanted.keys() <= actual.keys() if more_keys else wanted.keys() == actual.keys()
            return keys_fit and all(compare(actual[key], value) for key, value in wanted.items())
        if isinstance(wanted, list) and isinstance(actual, list):
            return len(actual) == len(wanted) and all(map(compare, actual, wanted))
        if isinstance(wanted, str) and isinstance(actual, str):
            any_case = ignore_case or (isinstance(wanted, Cell) and isinstance(wanted.value, bool))
            return comparable(actual, ignore_case=any_case) == comparable(wanted, ignore_case=any_case)
        value = spelled_value(wanted)
        return bool(actual == value) and isinstance(actual, bool) == isinstance(value, bool)

    return compare(actual, wanted)
