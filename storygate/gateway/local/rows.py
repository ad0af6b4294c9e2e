"""Several token sequences that a model continues together."""

import copy
from collections.abc import Callable
from typing import Any, Self

import torch

from storygate.gateway.local.roomy_cache import make_roomy
from storygate.gateway.local.sampling import Choose
from storygate.gateway.local.weights import Weights

NEGLIGIBLE = 0.01


class Rows:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._cache: Any = None
        self._mask = torch.zeros(1, 0, dtype=torch.long, device=weights.network.device)
        self.logits: Any = None  # for each row's next token

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._cache = copy.deepcopy(self._cache)
        return twin

    def select(self, places: list[int]) -> None:
        """Keep these rows, in this order. A row can be named more than once."""
        if places == list(range(len(self._mask))):
            return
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

    def odds(self, row: int, tokens: list[int]) -> list[float]:
        """The probability that each of these comes next in the row."""
        return list(self.logits[row].softmax(dim=-1)[tokens].tolist())

    def chances_of_going_on(self, sequences: list[list[int]]) -> list[float]:
        """The probability that each row, given its sequence's first token, adds the rest. This uses the rows up."""
        chances = [1.0] * len(sequences)
        for step in range(1, max(map(len, sequences))):
            self.feed([sequence[step - 1 : step] for sequence in sequences])
            for row, sequence in enumerate(sequences):
                if step < len(sequence):
                    chances[row] *= self.odds(row, [sequence[step]])[0]
            if max(chances) < NEGLIGIBLE:
                return [0.0] * len(sequences)
        return chances

    def write(self, choose: Choose, finished: Callable[[int, list[int]], bool]) -> list[list[int]]:
        """Continue every row until `finished(row, its new tokens)`. This uses the rows up."""
        make_roomy(self._cache)
        written: list[list[int]] = [[] for _ in self.logits]
        active = list(range(len(written)))
        while True:
            chosen = choose(self.logits, [written[row] for row in active])
            for row, token in zip(active, chosen.tolist(), strict=True):
                written[row].append(token)
            going = [place for place, row in enumerate(active) if not finished(row, written[row])]
            if not going:
                return written
            if len(going) < len(active):
                self.select(going)
                active = [active[place] for place in going]
            self.feed([written[row][-1:] for row in active])
