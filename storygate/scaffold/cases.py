"""Starter cases, in the shape that the prompt reads."""

import re
from collections.abc import Iterable
from typing import Any

from storygate.scaffold.candidate import FLAG, ITEM, NUMBER, Use

COUNT = 4
_NUMBERS = [4, 7, 10, 12]
_FLAGS = [True, False, True, False]
_TOPICS = ["a lighthouse", "learning to swim", "a late train", "baking bread"]
# By the last word of the field's name.
_VALUES: dict[str, list[Any]] = {
    "age|count|minutes|number|limit|sentences|years": _NUMBERS,
    "words|length": [60, 120, 200, 300],
    "name|author|child|hero|customer|characters?": ["Ada", "Kofi", "Mei", "Tomas"],
    "tone|style|mood|mode|voice": ["friendly", "formal", "playful", "calm"],
    "language|locale": ["English", "Spanish", "German", "Japanese"],
    "role": ["user", "assistant", "user", "assistant"],
    "animal|pet": ["fox", "heron", "otter", "mole"],
    "question|query|input|message|request|ticket": [
        "How do I get started?",
        "I was charged twice this month. What can I do?",
        "Explain the main idea as if I were new to it.",
        "it still doesnt work",
    ],
    "text|content|context|document|article|body|notes|transcript|email|review": [
        "The library closes for repairs on 3 May and opens again on 17 May. Loans are extended until then.",
        "The parcel came two days late and the box was dented, but the kettle works well.",
        "The team moved the launch to June, because the payment tests are not finished.",
        "Bees tell each other where flowers are by dancing. The angle of the dance gives the direction.",
    ],
}


def starter_cases(uses: Iterable[Use]) -> list[dict[str, Any]]:
    shape: dict[str, Any] = {}
    for use in uses:
        level = shape
        for step in use:
            level = level.setdefault(step, {})
    fields = {name: inner for name, inner in shape.items() if name not in ("id", ITEM, NUMBER, FLAG)}
    return [
        {"id": f"example-{number + 1}"} | {name: _value(name, inner, number) for name, inner in fields.items()}
        for number in range(COUNT)
    ]


def _value(name: str, shape: dict[str, Any], number: int) -> Any:
    if ITEM in shape:
        return [_value(name, shape[ITEM], number + offset) for offset in (0, 1)]
    if keys := [key for key in shape if key not in (NUMBER, FLAG)]:
        return {key: _value(key, shape[key], number) for key in keys}
    last_word = re.split(r"_|(?<=[a-z])(?=[A-Z])", name)[-1].lower()
    values = next((values for words, values in _VALUES.items() if re.fullmatch(words, last_word)), _TOPICS)
    if FLAG in shape or re.match(r"(is|has|include)[_A-Z]", name):
        values = _FLAGS
    elif NUMBER in shape and not isinstance(values[0], int):
        values = _NUMBERS
    return values[number % COUNT]
