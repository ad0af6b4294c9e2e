"""A judge's reply schema as multiple-choice questions, and the reply that the odds of the choices make."""

import contextlib
import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from storygate.errors import SampleFailed
from storygate.gateway.messages import Schema

VARIETY_SCORE = "variety_score"
# With less of its probability than this on the choices, the model was about to say something else.
LEAST_ON_CHOICES = 0.5
_CLOSED_STRING = re.compile(r'((?:[^"\\]|\\.)*)"', re.DOTALL)


@dataclass(frozen=True)
class Question:
    name: str
    key: str | None  # "score" or "found". Variety's score stands alone, with no reason

    @property
    def choices(self) -> list[str]:
        return ["true", "false"] if self.key == "found" else ["1", "2", "3", "4", "5"]

    def spelled(self, choice: str) -> str:
        """The start of a reply that makes this choice."""
        return f'{{"{self.name}": {{"{self.key}": {choice}' if self.key else f'{{"{self.name}": {choice}'

    def reply(self, odds: list[float], reason: str) -> dict[str, JsonValue]:
        """This question's part of the reply, from the probability of each choice."""
        total = sum(odds)
        if not total >= LEAST_ON_CHOICES:
            raise SampleFailed(f"The local judge gave no answer for {self.name}. A larger model may.")
        shares = [odd / total for odd in odds]
        listed = ", ".join(f"{c} ({share:.0%})" for c, share in zip(self.choices, shares, strict=True) if share >= 0.01)
        stated = f"The judge's odds: {listed}."
        if self.key == "found":
            return {self.name: {"reason": reason or stated, "found": shares[0] >= 0.5}}
        score = round(sum(digit * share for digit, share in enumerate(shares, 1)), 2)
        if self.key:
            return {self.name: {"reason": reason or stated, "score": score}}
        note = f"{stated} A local judge is not asked for clusters or motifs."
        return {self.name: score, "duplicate_clusters": [], "repeated_motifs": [], "note": note}


def questions_in(schema: Schema) -> list[Question]:
    shapes: Any = schema["properties"]
    if VARIETY_SCORE in shapes and "properties" not in shapes[VARIETY_SCORE]:
        return [Question(VARIETY_SCORE, None)]
    return [Question(name, "found" if "found" in shape["properties"] else "score") for name, shape in shapes.items()]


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
