"""A request to a local model, checked before any weights are loaded."""

from dataclasses import dataclass
from typing import Self

from pydantic import JsonValue

from storygate.errors import StorygateError
from storygate.gateway.local.chat import Turn, plain_turn
from storygate.gateway.local.fences import fenced_texts, with_short_codes
from storygate.gateway.local.params import Sampling, wants_reasons
from storygate.gateway.local.questions import VARIETY, Question, questions_in
from storygate.gateway.messages import Message, Schema


@dataclass(frozen=True, kw_only=True)
class Judging:
    questions: list[Question]
    with_reasons: bool = False


@dataclass(frozen=True)
class Comparing:
    openings: list[str]  # in the order of their labels


@dataclass(frozen=True)
class Request:
    model: str
    messages: list[Turn]
    task: Sampling | Judging | Comparing

    @classmethod
    def of(cls, model: str, messages: list[Message], *, params: dict[str, JsonValue], schema: Schema | None) -> Self:
        turns = [plain_turn(message) for message in messages]
        if not turns:
            raise StorygateError(f"The request to local/{model} has no messages. Give it at least one.")
        if not schema:
            return cls(model, turns, Sampling.of(params))
        questions, material = questions_in(schema), turns[-1]["content"]
        turns[-1]["content"] = with_short_codes(material)
        if questions == [VARIETY]:
            return cls(model, turns, Comparing(fenced_texts(material)))
        return cls(model, turns, Judging(questions=questions, with_reasons=wants_reasons(params)))

    @property
    def batch(self) -> object:
        """Requests that agree in this can run together. None runs alone.

        Only writing gains from company. Reading one prompt fills a CPU already, and a batch would add padding.
        """
        return (self.model, self.task) if isinstance(self.task, Sampling) else None

    @property
    def size(self) -> int:
        return sum(len(message["content"]) for message in self.messages)
