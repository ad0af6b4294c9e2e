"""Judges one output, from the probabilities of the tokens that could stand as each answer."""

import json

from pydantic import JsonValue

from storygate.errors import StorygateError
from storygate.gateway.local.prompts import prompt_for
from storygate.gateway.local.questions import Odds, Question, is_closed, reason_in, stated
from storygate.gateway.local.reader import reader_for
from storygate.gateway.local.requests import Judging, Request
from storygate.gateway.local.sampling import most_likely
from storygate.gateway.local.tokens import fork
from storygate.gateway.local.weights import Weights
from storygate.gateway.messages import Reply

REASON_TOKENS = 40
ROOM_TO_JUDGE = 128
# A rarer digit isn't followed to see whether ".5" comes next. That moves a score by 0.025 at most.
LEAST_FOLLOWED = 0.05


def judge(weights: Weights, request: Request, judging: Judging) -> Reply:
    questions = judging.questions
    prompt = prompt_for(weights, request, room=ROOM_TO_JUDGE)
    odds = odds_after(weights, prompt, questions)
    reasons = _reasons(weights, prompt, questions, odds) if judging.with_reasons else [[] for _ in questions]
    answers: dict[str, JsonValue] = {}
    for question, its_odds, reason in zip(questions, odds, reasons, strict=True):
        answers[question.name] = {
            "reason": reason_in(weights.decode(reason)) or stated(its_odds),
            str(question.key): question.answer(its_odds),
        }
    written = len(questions) + sum(map(len, reasons))
    return Reply(text=json.dumps(answers), version=weights.version, input_tokens=len(prompt), output_tokens=written)


def odds_after(weights: Weights, prompt: list[int], questions: list[Question]) -> list[Odds]:
    """Each question is a row of its own, so none sees another's answer."""
    forks = [_fork(weights, question) for question in questions]
    rows = reader_for(weights).read([prompt + lead for lead, _ in forks])
    odds = [questions[row].shares(rows.odds(row, choices)) for row, (_, choices) in enumerate(forks)]
    followed = [
        (row, digit)
        for row, question in enumerate(questions)
        for digit in "1234"
        if question.has_halves and odds[row][digit] >= LEAST_FOLLOWED
    ]
    if not followed:
        return odds
    rows.select([row for row, _ in followed])
    halves = [weights.encode(questions[row].spelled(f"{digit}.5"))[len(forks[row][0]) :] for row, digit in followed]
    for (row, digit), chance in zip(followed, rows.chances_of_going_on(halves), strict=True):
        odds[row][f"{digit}.5"] = odds[row][digit] * chance
        odds[row][digit] *= 1 - chance
    return odds


def _fork(weights: Weights, question: Question) -> tuple[list[int], list[int]]:
    """The tokens of the reply up to the answer, and the token that stands for each choice."""
    forked = fork([weights.encode(question.spelled(choice)) for choice in question.choices])
    if forked is None:
        raise StorygateError(f"local/{weights.name} can't judge: it has no token for each score. Name another.")
    return forked


def _reasons(weights: Weights, prompt: list[int], questions: list[Question], odds: list[Odds]) -> list[list[int]]:
    """The tokens with which the model explains its likeliest answer to each question."""
    starts = []
    for question, its_odds in zip(questions, odds, strict=True):
        likeliest = max(its_odds, key=its_odds.__getitem__)
        starts.append(prompt + weights.encode(f'{question.spelled(likeliest)}, "reason": "'))

    def finished(_: int, tokens: list[int]) -> bool:
        return tokens[-1] in weights.ends or len(tokens) >= REASON_TOKENS or is_closed(weights.decode(tokens))

    return reader_for(weights).read(starts).write(most_likely, finished)
