"""`path`: finds the JSON in an output, and one part of it."""

import contextlib
import json
import re
from typing import Any

from storygate.errors import StorygateError
from storygate.graders.checks.fault import excerpt
from storygate.suite.checks import as_text
from storygate.suite.values import JsonFloat

_MOST_FENCES = 20
_OPENING_FENCE = re.compile(r"(?:```|~~~)[\w-]{0,20}\s*(?=[\[{])")
_CLOSING_FENCE = re.compile(r"\s*(?:`{3,}|~{3,}|\Z)")
_STEP = re.compile(r"""\.([^.\[\]*]+)|\[(-?\d+)\]|\["([^"]*)"\]|\['([^']*)'\]""")
_INDEX = re.compile(r"-?\d{1,9}", re.ASCII)
_DECODER = json.JSONDecoder(parse_float=JsonFloat.parse, parse_constant=int)  # int() refuses NaN and Infinity


class NotFound(Exception):
    """The output doesn't hold what was asked for. The message says why."""


def bare_json(text: str) -> Any:
    try:
        return _DECODER.decode(text.strip())
    except (ValueError, RecursionError):
        raise NotFound(f"It is not JSON: `{excerpt(text)}`.") from None


def find_json(text: str) -> Any:
    """The whole text as JSON, or else the JSON in its fenced block."""
    found, position = [], 0
    with contextlib.suppress(NotFound):
        return bare_json(text)
    for _ in range(_MOST_FENCES):
        if not (opening := _OPENING_FENCE.search(text, position)):
            break
        position = opening.end()
        with contextlib.suppress(ValueError, RecursionError):
            value, position = _DECODER.raw_decode(text, position)
            if closing := _CLOSING_FENCE.match(text, position):
                found.append(value)
                position = closing.end()
    if any(value != found[0] for value in found):
        raise NotFound("It has several blocks of JSON that differ.")
    return found[0] if found else bare_json(text)


class JsonPath:
    def __init__(self, path: str) -> None:
        """Such as `order.items[0].name` or `order.items.0.name`. `$` is the whole value."""
        self._path = path
        steps = re.sub(r"^\$(?=[.\[]|$)", "", path.strip())
        if steps and not steps.startswith((".", "[")):
            steps = f".{steps}"
        if _STEP.sub("", steps):
            raise StorygateError(
                f"`{path}` is not a path to one value. Write keys and positions, such as order.items[0].name."
            )
        self._steps = ["".join(groups) for groups in _STEP.findall(steps)]

    def read(self, text: str, *, as_json: bool) -> str:
        """That part of the JSON in `text`. A string comes without its quotes, unless `as_json`."""
        value = find_json(text)
        for step in self._steps:
            if isinstance(value, dict) and step in value:
                value = value[step]
            elif isinstance(value, list) and _INDEX.fullmatch(step) and -len(value) <= int(step) < len(value):
                value = value[int(step)]
            else:
                raise NotFound(f"The JSON has no `{self._path}`.")
        try:
            return json.dumps(value, ensure_ascii=False) if as_json and isinstance(value, str) else as_text(value)
        except RecursionError:
            raise NotFound("The JSON is nested too deeply.") from None
