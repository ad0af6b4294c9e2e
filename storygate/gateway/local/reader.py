"""Reads prompts, and keeps the starts that they share, such as a rubric and then a case, to read those only once."""

import functools
from collections import OrderedDict, deque

from storygate.gateway.local.rows import Rows
from storygate.gateway.local.tokens import shared_start
from storygate.gateway.local.weights import Weights

RECENT_PROMPTS = 64
KEPT_TOKENS = 8192  # under 1 GB for a 2B judge
# Keeping a start takes one more pass through the model, which costs about as much as reading this many tokens.
LEAST_SAVING = 24


class Reader:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._recent: deque[list[int]] = deque(maxlen=RECENT_PROMPTS)
        self._kept: OrderedDict[tuple[int, ...], Rows] = OrderedDict()  # least recently used first

    def read(self, prompts: list[list[int]]) -> Rows:
        """A row for each prompt. Repeats of a prompt are read once."""
        distinct = [list(prompt) for prompt in dict.fromkeys(map(tuple, prompts))]
        if len(distinct) == 1:
            rows = self._read_one(distinct[0])
        else:
            shared = shared_start([prompt[:-1] for prompt in distinct])
            rows = self._read_one(shared)
            rows.select([0] * len(distinct))
            rows.feed([prompt[len(shared) :] for prompt in distinct])
        rows.select([distinct.index(prompt) for prompt in prompts])
        return rows

    def _read_one(self, tokens: list[int]) -> Rows:
        rows, done = self._longest_kept(tokens)
        seen = max((len(shared_start([tokens, earlier])) for earlier in self._recent), default=0)
        self._recent.append(tokens)
        if done + LEAST_SAVING <= seen <= KEPT_TOKENS:
            rows.feed([tokens[done:seen]])
            self._keep(tokens[:seen], rows.copy())
            done = seen
        if done < len(tokens):
            rows.feed([tokens[done:]])
        return rows

    def _longest_kept(self, tokens: list[int]) -> tuple[Rows, int]:
        """A row that has read a start of `tokens`, and that start's length."""
        starts = sorted((start for start in self._kept if tuple(tokens[: len(start)]) == start), key=len)
        if not starts:
            return Rows(self._weights), 0
        for start in reversed(starts):  # the shortest serves the most prompts, so it is the last to be dropped
            self._kept.move_to_end(start)
        return self._kept[starts[-1]].copy(), len(starts[-1])

    def _keep(self, start: list[int], rows: Rows) -> None:
        self._kept[tuple(start)] = rows
        while sum(map(len, self._kept)) > KEPT_TOKENS:
            self._kept.popitem(last=False)


@functools.lru_cache(maxsize=2)  # a writer and a judge
def reader_for(weights: Weights) -> Reader:
    return Reader(weights)
