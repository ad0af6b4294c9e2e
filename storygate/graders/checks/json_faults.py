"""Validates JSON text against a schema. It also runs as a script, so it imports nothing of storygate's."""

import json
import re
import sys
from collections.abc import Iterable
from typing import Any, NoReturn

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

_BETWEEN = re.compile(r"[\s,:]*")


def json_fault(schema: Any, text: str) -> tuple[str, int | None] | None:
    """The reason and its line."""
    # An empty registry, because the default one fetches remote references.
    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        error = best_match(validator.iter_errors(json.loads(text, parse_constant=_refuse)))
    except json.JSONDecodeError as broken:
        return f"It is not JSON: {broken.msg}.", broken.lineno
    except RecursionError:
        return "It is nested too deeply to validate.", None
    except (ValueError, OverflowError) as broken:
        return f"It is not usable JSON: {broken}.", None
    if error is None:
        return None
    message = error.message if len(error.message) < 240 else f"{error.message[:100]} … {error.message[-100:]}"
    return f"{error.json_path[:200]}: {message}.", _line(text, error.absolute_path)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON number")


def _line(text: str, path: Iterable[str | int]) -> int:
    def skip(at: int) -> int:
        between = _BETWEEN.match(text, at)
        return between.end() if between else at

    def read(at: int) -> tuple[Any, int]:
        value, end = json.JSONDecoder().raw_decode(text, at)
        return value, skip(end)

    at = skip(0)
    for step in path:
        cursor, index = skip(at + 1), 0
        while text[cursor] not in "]}":
            key, cursor = read(cursor) if isinstance(step, str) else (index, cursor)
            if key == step:
                at = cursor
            cursor, index = read(cursor)[1], index + 1
    return text.count("\n", 0, at) + 1


if __name__ == "__main__":
    json.dump(json_fault(*json.load(sys.stdin)), sys.stdout)
