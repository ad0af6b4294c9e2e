"""Answers one batch of requests, by writing or by judging."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jinja2
import torch
import transformers
from pydantic import JsonValue

from storygate.errors import SampleFailed, StorygateError
from storygate.gateway.local.questions import Question, is_closed, questions_in, reason_in
from storygate.gateway.local.requests import Request, Sampling
from storygate.gateway.local.rows import Choose, Rows, most_likely
from storygate.gateway.local.tokens import defused, fork
from storygate.gateway.local.weights import Weights, load
from storygate.gateway.local.worker import Answers
from storygate.gateway.messages import Reply

DEFAULT_MAX_TOKENS = 4096  # small models can repeat themselves for ever
REASON_TOKENS = 40
ROOM_TO_JUDGE = 128


def answer(requests: list[Request], checkpoint: Callable[[], None]) -> Answers:
    first = requests[0]
    weights = load(first.model)
    started = time.monotonic()
    try:
        # The hook runs before every layer, since one pass over a batch can take a minute.
        with torch.inference_mode(), torch.nn.modules.module.register_module_forward_pre_hook(lambda *_: checkpoint()):
            batch = _Batch(weights, requests)
            answers = batch.judge(questions_in(first.schema)) if first.schema else batch.write(first.sampling)
    except jinja2.TemplateError as error:
        raise StorygateError(f"The chat template of local/{first.model} refuses these messages: {error}") from None
    seconds = time.monotonic() - started
    return [replace(reply, seconds=seconds) if isinstance(reply, Reply) else reply for reply in answers]


class _Batch:
    def __init__(self, weights: Weights, requests: list[Request]) -> None:
        self._weights = weights
        judging = requests[0].schema is not None
        # What is judged is data, and must not end the turn. What is written from is sent unchanged.
        controls = weights.control_tokens if judging else []
        chats = [
            [message | {"content": defused(message["content"], controls)} for message in request.messages]
            for request in requests
        ]
        self._prompts = [weights.prompt(chat) for chat in chats]
        longest = max(map(len, self._prompts))
        if longest + (ROOM_TO_JUDGE if judging else 1) > weights.context:
            raise StorygateError(
                f"A prompt of {longest} tokens leaves no room to answer: local/{weights.name} holds {weights.context}. "
                "Shorten it, or name a model with a longer context."
            )
        system = weights.prompt([*chats[0][:-1], chats[0][-1] | {"content": ""}])
        self._rows = Rows.reading(weights, self._prompts, system)

    def write(self, sampling: Sampling) -> Answers:
        weights = self._weights
        most = sampling.max_tokens or DEFAULT_MAX_TOKENS
        limits = [min(most, weights.context - len(prompt)) for prompt in self._prompts]

        def finished(row: int, tokens: list[int]) -> bool:
            return tokens[-1] in weights.ends or len(tokens) >= limits[row]

        written = self._rows.write(_sampler(sampling, weights.network.generation_config), finished)
        return [
            self._reply(row, weights.decode(tokens), len(tokens), cut_off=tokens[-1] not in weights.ends)
            for row, tokens in enumerate(written)
        ]

    def judge(self, questions: list[Question]) -> Answers:
        asked = [(question, *self._ask(question)) for question in questions]
        answers: list[Reply | Exception] = []
        for row in range(len(self._prompts)):
            reply: dict[str, JsonValue] = {}
            try:
                for question, odds, reasons in asked:
                    reply |= question.reply(odds[row], reason_in(self._weights.decode(reasons[row])))
            except SampleFailed as failure:
                answers.append(failure)
            else:
                tokens = sum(1 + len(reasons[row]) for _, _, reasons in asked)
                answers.append(self._reply(row, json.dumps(reply), tokens))
        return answers

    def _ask(self, question: Question) -> tuple[list[list[float]], list[list[int]]]:
        """For each row, the odds of the choices and the reason for the likeliest. No question sees another's answer."""
        weights = self._weights
        forked = fork([weights.encode(question.spelled(choice)) for choice in question.choices])
        if forked is None:
            raise StorygateError(f"local/{weights.name} can't judge: it has no token for each score. Name another.")
        lead, choices = forked
        rows = self._rows.copy()
        rows.feed([lead] * len(self._prompts))
        odds = rows.odds(choices)
        if question.key is None:
            return odds, [[] for _ in odds]

        def finished(_: int, tokens: list[int]) -> bool:
            return tokens[-1] in weights.ends or len(tokens) >= REASON_TOKENS or is_closed(weights.decode(tokens))

        likeliest = [question.choices[row.index(max(row))] for row in odds]
        rows.feed([weights.encode(f'{question.spelled(choice)}, "reason": "')[len(lead) :] for choice in likeliest])
        return odds, rows.write(most_likely, finished)

    def _reply(self, row: int, text: str, tokens: int, cut_off: bool = False) -> Reply:
        return Reply(text, self._weights.version, len(self._prompts[row]), tokens, cut_off, cost=0)


def _sampler(sampling: Sampling, defaults: Any) -> Choose:
    def setting(name: str) -> Any:
        given = getattr(sampling, name)
        return getattr(defaults, name, None) if given is None else given

    if setting("temperature") == 0:
        return most_likely
    warp = transformers.LogitsProcessorList([transformers.TemperatureLogitsWarper(float(setting("temperature") or 1))])
    if top_k := setting("top_k"):
        warp.append(transformers.TopKLogitsWarper(top_k))
    if top_p := setting("top_p"):
        warp.append(transformers.TopPLogitsWarper(top_p))
    return lambda logits: torch.multinomial(warp(None, logits).softmax(dim=-1), 1)[:, 0]
