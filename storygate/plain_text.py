"""Makes users' and models' text fit to show, before any one format escapes it."""

import re
from collections.abc import Sequence

_LINE_BREAK = re.compile("\r\n?|[\x85\u2028\u2029]")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,40}m")
# Control characters, those that reverse the text after them, and those that UTF-8 or XML can't hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    if text.isprintable():  # most is, and a large page asks a million times
        return text
    return _UNPRINTABLE.sub("", _COLOUR.sub("", _LINE_BREAK.sub("\n", text)))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def clip(text: str, most: int | None) -> str:
    return text if most is None or len(text) <= most else text[:most].rstrip() + "…"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int | None = None) -> str:
    shown = names[:most]
    return ", ".join(shown) + (f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else "")
