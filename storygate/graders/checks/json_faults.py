"""Validates JSON text against a schema. A fault has its line."""

import json
import re
from collections.abc import Iterable
from typing import Any, NoReturn

from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator

from storygate.graders.checks.fault import Fault, line_at

_BETWEEN = re.compile(r"[\s,:]*")


def json_fault(validator: Validator, text: str) -> Fault | None:
    try:
        error = best_match(validator.iter_errors(json.loads(text, parse_constant=_refuse)))
    except json.JSONDecodeError as broken:
        return Fault(f"It is not JSON: {broken.msg}.", broken.lineno)
    except RecursionError:
        return Fault("It is nested too deeply to validate.")
    except (ValueError, OverflowError) as broken:
        return Fault(f"It is not usable JSON: {broken}.")
    if error is None:
        return None
    message = error.message if len(error.message) < 240 else f"{error.message[:100]} … {error.message[-100:]}"
    return Fault(f"{error.json_path[:200]}: {message}.", _line(text, error.absolute_path))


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
    return line_at(text, at)
