"""Words a config's faults for the person who has to fix them."""

import difflib
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from storygate.suite.config import Config
from storygate.suite.yaml import Document, Location

_MOST_SHOWN = 10
_PLAIN = {
    "missing": "this key is required. Add it",
    "model_type": "this must be a mapping of keys, such as {key: value}",
    "string_pattern_mismatch": "this is empty, or is a name with more than letters, digits, _, . and -",
    "too_short": "this needs at least one entry",
}


def describe(document: Document, error: ValidationError) -> str:
    # A misspelled key also makes the right one missing, and a union reports each of its arms.
    details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
    unknown = [detail for detail in details if detail["type"] == "extra_forbidden"]
    problems: dict[Location, str] = {}
    for detail in unknown or details:
        path = tuple(part for part in detail["loc"] if not _is_union_arm(part))
        where = ".".join(map(str, path))
        message = _unknown(path) if unknown else _message(detail)
        problems.setdefault(path, f"{document.name}, line {document.line(path)}: {where and f'{where}: '}{message}.")
    return "\n".join(list(problems.values())[:_MOST_SHOWN])


def _message(detail: ErrorDetails) -> str:
    return _PLAIN.get(detail["type"], detail["msg"].removeprefix("Value error, "))


def _is_union_arm(part: str | int) -> bool:
    return isinstance(part, str) and ("[" in part or part in ("str", "Variety"))


def _models(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models(argument)


def _unknown(path: Location) -> str:
    model: type[BaseModel] = Config
    skip = False
    for part in path[:-1]:
        if not skip and (field := model.model_fields.get(str(part))):
            model = next(_models(field.annotation), model)
        skip = part == "axes" and not skip  # the next part is an axis's name
    valid, key = list(model.model_fields), str(path[-1])
    sentences = [f"unknown key `{key}`."]
    if near := difflib.get_close_matches(key.lower(), valid, n=1, cutoff=0.5):
        sentences.append(f"Did you mean `{near[0]}`?")
    if homes := _sections_with(key):
        sentences.append(f"`{key}` belongs under {' or '.join(homes)}.")
    return " ".join([*sentences, f"Valid here: {', '.join(valid)}"])


def _sections_with(key: str) -> list[str]:
    sections = Config.model_fields.items()
    return [name for name, field in sections if any(key in model.model_fields for model in _models(field.annotation))]
