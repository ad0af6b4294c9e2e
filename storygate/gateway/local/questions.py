"""A judge's reply schema as multiple-choice questions, and the answers that the odds of the choices give."""

import contextlib
import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from storygate.errors import SampleFailed
from storygate.gateway.messages import Schema

Odds = dict[str, float]  # each choice's probability

# With less of its probability than this on the choices, the model was about to say something else.
LEAST_ON_CHOICES = 0.5
_CLOSED_STRING = re.compile(r'((?:[^"\\]|\\.)*)"', re.DOTALL)


@dataclass(frozen=True)
class Question:
    name: str
    key: Literal["score", "found"] | None  # variety's score stands alone
    has_halves: bool = False

    @property
    def choices(self) -> list[str]:
        """What the answer's first token can be."""
        return ["true", "false"] if self.key == "found" else ["1", "2", "3", "4", "5"]

    def spelled(self, choice: str) -> str:
        """The start of a reply that makes this choice."""
        return f'{{"{self.name}": {{"{self.key}": {choice}' if self.key else f'{{"{self.name}": {choice}'

    def shares(self, odds: list[float]) -> Odds:
        """The choices' probabilities, scaled to add up to 1."""
        total = sum(odds)
        if not total >= LEAST_ON_CHOICES:
            raise SampleFailed(f"The local judge gave no answer for {self.name}. A larger model may.")
        return {choice: odd / total for choice, odd in zip(self.choices, odds, strict=True)}

    def answer(self, odds: Odds) -> float | bool:
        if self.key == "found":
            return odds["true"] >= 0.5
        return round(sum(float(score) * odd for score, odd in odds.items()), 2)


VARIETY = Question("variety_score", None)


def questions_in(schema: Schema) -> list[Question]:
    shapes: Any = schema["properties"]
    if VARIETY.name in shapes and "properties" not in shapes[VARIETY.name]:
        return [VARIETY]
    return [_question(name, shape["properties"]) for name, shape in shapes.items()]


def _question(name: str, parts: Any) -> Question:
    if "found" in parts:
        return Question(name, "found")
    return Question(name, "score", has_halves=1.5 in parts["score"].get("enum", []))


def stated(odds: Odds) -> str:
    listed = ", ".join(f"{choice} ({odd:.0%})" for choice, odd in sorted(odds.items()) if odd >= 0.01)
    return f"The judge's odds: {listed}."


def is_closed(written: str) -> bool:
    """Whether the inside of a JSON string has reached its closing quote."""
    return _CLOSED_STRING.match(written) is not None


def reason_in(written: str) -> str:
    """The text of a JSON string that the model was writing. One that it didn't finish ends in an ellipsis."""
    closed = _CLOSED_STRING.match(written)
    text = closed[1] if closed else written
    with contextlib.suppress(ValueError):
        text = json.loads(f'"{text}"', strict=False)
    text = " ".join(text.split())
    return text if closed or not text else f"{text}…"
