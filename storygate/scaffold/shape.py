"""The shape of a case, from what the app reads of it, and the placeholder cases of that shape."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from storygate.suite.placeholders import placeholder_text

# A use is the way from a case to one value: ("child", "pets", ITEM, "age", NUMBER).
Use = tuple[str, ...]
ITEM = "<item>"
NUMBER = "<number>"
FLAG = "<flag>"
TEXT = "<text>"
_FIXED = "<fixed>"
_PLACEHOLDER_CASES = 3

# Parameters that set the call up, by their names in lower case and without underscores.
_SETTINGS: dict[str, Any] = {r".*apikey|openaikey": "unused", r"temperature|topp": 1, r"max\w*tokens": 1024}
MODEL_PARAMETER = re.compile(r"(llm|ai|chat|openai)?_?model_?(name|id)?")
_EARLIER_TURNS = re.compile(r".*history|(previous|past|prior)messages")
_TURNS = re.compile(r".*messages|msgs")


def fixed(value: object) -> str:
    """The last step of a use whose value is the same in every case."""
    return _FIXED + json.dumps(value)


@dataclass(frozen=True)
class Fixed:
    value: Any


# A mapping of shapes, a list of one shape, a Fixed value, or one of TEXT, NUMBER and FLAG.
Shape = dict[str, "Shape"] | list["Shape"] | Fixed | str
_Steps = dict[str, "_Steps"]


def shape_of(uses: Iterable[Use], *, model: str) -> dict[str, Shape]:
    """`model` is the value for a parameter that takes a model's name."""
    steps: _Steps = {}
    for use in uses:
        level = steps
        for step in use:
            level = level.setdefault(step, {})
    return _fields({name: inner for name, inner in steps.items() if name != "id"}, model)


def _fields(steps: _Steps, model: str) -> dict[str, Shape]:
    names = [step for step in steps if not step.startswith("<")]
    return {name: _field(name, steps[name], model, is_alone=len(names) == 1) for name in names}


def _field(name: str, steps: _Steps, model: str, *, is_alone: bool) -> Shape:
    plain = name.lower().replace("_", "")
    if any(step.startswith(_FIXED) for step in steps):
        return _value(steps, model)
    for names, setting in _SETTINGS.items():
        if re.fullmatch(names, plain):
            return Fixed(setting)
    if MODEL_PARAMETER.fullmatch(plain):
        return Fixed(model)
    if plain == "role" and not is_alone:
        return Fixed("user")
    if TEXT not in steps and _EARLIER_TURNS.fullmatch(plain) and not is_alone:
        return Fixed([])
    if TEXT not in steps and (_TURNS.fullmatch(plain) or _EARLIER_TURNS.fullmatch(plain)):
        item = steps.get(ITEM, {})
        if "parts" in item:
            return [{"role": Fixed("user"), "parts": [{"type": Fixed("text"), "text": TEXT}]}]
        keys = {step for step in item if not step.startswith("<")}
        if TEXT not in item and (not keys or keys & {"role", "content"}):
            return [{"role": Fixed("user"), "content": TEXT}]
    if not steps and re.match(r"(is|has|include|use)[_A-Z]", name):
        return FLAG
    return _value(steps, model)


def _value(steps: _Steps, model: str) -> Shape:
    if value := next((step for step in steps if step.startswith(_FIXED)), None):
        return Fixed(json.loads(value.removeprefix(_FIXED)))
    if TEXT in steps:
        return TEXT
    if ITEM in steps:
        return [_value(steps[ITEM], model)]
    return _fields(steps, model) or next((kind for kind in (FLAG, NUMBER) if kind in steps), TEXT)


def placeholder_cases(shape: dict[str, Shape]) -> list[dict[str, Any]]:
    numbers = range(1, _PLACEHOLDER_CASES + 1)
    return [{"id": f"placeholder-{number}"} | _placeholder(shape, "input", number) for number in numbers]


def _placeholder(shape: Shape, name: str, number: int) -> Any:
    match shape:
        case dict():
            return {field: _placeholder(inner, field, number) for field, inner in shape.items()}
        case list():
            return [_placeholder(shape[0], name, number)]
        case Fixed(value):
            return value
    return {NUMBER: number + 2, FLAG: False}.get(shape, placeholder_text(name, number))
