"""Choosing each row's next token."""

import random
from collections.abc import Callable
from typing import Any

import torch

from storygate.gateway.local.params import Sampling

Choose = Callable[[Any, list[list[int]]], Any]  # from each row's logits and what it has written, to its next token

# These few tokens nearly always hold `top_p`. Sorting the whole vocabulary would take a fifth of a small model's time.
SHORTLIST = 512


def most_likely(logits: Any, written: list[list[int]]) -> Any:
    return logits.argmax(dim=-1)


class Sampler:
    def __init__(self, sampling: Sampling, generation_config: Any) -> None:
        def setting(name: str) -> Any:
            given = getattr(sampling, name)
            return getattr(generation_config, name, None) if given is None else given

        self._sampling = sampling
        self._temperature, self._top_k, self._top_p = setting("temperature"), setting("top_k"), setting("top_p")
        self._random = random.Random(sampling.seed)

    def choose(self, logits: Any, written: list[list[int]]) -> Any:
        if self._sampling.frequency_penalty or self._sampling.presence_penalty:
            logits = logits - self._penalties(logits, written)
        if self._temperature == 0:
            return most_likely(logits, written)
        odds, tokens = candidates(logits / (self._temperature or 1), top_k=self._top_k, top_p=self._top_p or 1)
        summed = odds.cumsum(dim=-1)
        drawn = summed.new_tensor(self._draws(len(written)))[:, None] * summed[:, -1:]
        return tokens.gather(1, torch.searchsorted(summed, drawn))[:, 0]

    def _draws(self, rows: int) -> list[float]:
        """With a seed all rows share a draw, so that a reply doesn't depend on its place in the batch."""
        if self._sampling.seed is not None:
            return [self._random.random()] * rows
        return [self._random.random() for _ in range(rows)]

    def _penalties(self, logits: Any, written: list[list[int]]) -> Any:
        tokens = torch.tensor(written, dtype=torch.long, device=logits.device)
        counts = torch.zeros_like(logits).scatter_add_(1, tokens, logits.new_ones(tokens.shape))
        return counts * self._sampling.frequency_penalty + (counts > 0) * self._sampling.presence_penalty


def candidates(logits: Any, *, top_k: int | None, top_p: float) -> tuple[Any, Any]:
    """For each row, the odds of the tokens that may be drawn, and those tokens. One that may not has odds of 0."""
    vocabulary = logits.shape[1]
    if top_k:
        best, tokens = logits.topk(min(top_k, vocabulary))
        odds = best.softmax(dim=-1)
    elif top_p < 1:
        every = logits.softmax(dim=-1)
        odds, tokens = every.topk(min(SHORTLIST, vocabulary))
        if odds.sum(dim=-1).min() < top_p:
            odds, tokens = every.sort(descending=True)
    else:
        return logits.softmax(dim=-1), torch.arange(vocabulary, device=logits.device).expand_as(logits)
    likelier = odds.cumsum(dim=-1) - odds
    return odds.masked_fill(likelier >= top_p, 0), tokens
