"""Several token sequences that a model continues together."""

import copy
import functools
from collections.abc import Callable
from typing import Any, Self

import torch

from storygate.gateway.local.tokens import shared_start
from storygate.gateway.local.weights import Weights

Choose = Callable[[Any], Any]  # from each row's logits to its next token


def most_likely(logits: Any) -> Any:
    return logits.argmax(dim=-1)


class Rows:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._cache: Any = None
        self._mask = torch.zeros(1, 0, dtype=torch.long, device=weights.network.device)
        self.logits: Any = None  # for each row's next token

    @classmethod
    def reading(cls, weights: Weights, prompts: list[list[int]], system: list[int]) -> "Rows":
        """Rows that have read `prompts`. What those share with `system` is read once, and kept for later batches."""
        shared = shared_start([system, *(prompt[:-1] for prompt in prompts)])
        rows = _after(weights, tuple(shared)).copy()
        distinct = list(dict.fromkeys(map(tuple, prompts)))  # repeats of a prompt are read once
        rows.select([0] * len(distinct))
        rows.feed([list(prompt[len(shared) :]) for prompt in distinct])
        rows.select([distinct.index(tuple(prompt)) for prompt in prompts])
        return rows

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._cache = copy.deepcopy(self._cache)
        return twin

    def select(self, places: list[int]) -> None:
        """Keep these rows, in this order. A row can be named more than once."""
        index = torch.tensor(places, device=self._mask.device)
        self._mask = self._mask[index]
        if self._cache is not None:
            self._cache.reorder_cache(index)
            self.logits = self.logits[index]

    def feed(self, tokens: list[list[int]]) -> None:
        """Add tokens to each row. Shorter ones are padded in front, with padding that no token attends to."""
        width = max(map(len, tokens))
        ids = self._mask.new_tensor([[0] * (width - len(row)) + row for row in tokens])
        real = self._mask.new_tensor([[0] * (width - len(row)) + [1] * len(row) for row in tokens])
        self._mask = torch.cat([self._mask, real], dim=1)
        positions = (self._mask.cumsum(dim=1) - 1).clamp(min=0)[:, -width:]
        output = self._weights.network(
            input_ids=ids,
            attention_mask=self._mask,
            position_ids=positions,
            cache=self._cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self._cache, self.logits = output.cache, output.logits[:, -1].float()

    def odds(self, tokens: list[int]) -> list[list[float]]:
        """For each row, the probability that each of these comes next."""
        return list(self.logits.softmax(dim=-1)[:, tokens].tolist())

    def write(self, choose: Choose, finished: Callable[[int, list[int]], bool]) -> list[list[int]]:
        """Continue every row until `finished(row, its new tokens)`. This uses the rows up."""
        written: list[list[int]] = [[] for _ in self.logits]
        active = list(range(len(written)))
        while True:
            for row, token in zip(active, choose(self.logits).tolist(), strict=True):
                written[row].append(token)
            going = [place for place, row in enumerate(active) if not finished(row, written[row])]
            if not going:
                return written
            if len(going) < len(active):
                self.select(going)
                active = [active[place] for place in going]
            self.feed([written[row][-1:] for row in active])


@functools.lru_cache(maxsize=4)
def _after(weights: Weights, tokens: tuple[int, ...]) -> Rows:
    rows = Rows(weights)
    if tokens:
        rows.feed([list(tokens)])
    return rows
