"""The variety pass: sets of one output per case, on each side."""

import asyncio
import contextlib
from collections.abc import Sequence

from storygate.decide.stopping import Cell, Series
from storygate.engine.pool import Pool
from storygate.engine.sampler import FAILURES_IN_A_ROW, Sampler, together
from storygate.errors import LimitReached, NotStored, SampleFailed, StorygateError
from storygate.gateway.client import Mode
from storygate.graders.variety import opening, read_set
from storygate.result import SideName, VarietyResult, VarietySide

MOST_OPENINGS = 40  # a judge can't hold more in mind


class Sets:
    def __init__(self, sampler: Sampler, pools: dict[SideName, list[Pool]]) -> None:
        settings = sampler.comparison.config.variety_pass
        self._sampler = sampler
        self._pools = {side: _spread(cases) for side, cases in pools.items() if settings and len(cases) > 1}
        self.max_drop = settings.max_drop if settings and "base" in self._pools else None
        if settings and settings.max_drop is not None and len(pools["head"]) == 1:
            raise StorygateError("Variety compares cases, so gating on it takes at least two. Add cases, or remove it.")
        self.scores: dict[SideName, dict[int, float]] = {side: {} for side in self._pools}
        self.problem: str | None = None
        self._shown: dict[SideName, VarietySide] = {}
        self._next: dict[SideName, int] = dict.fromkeys(self._pools, 0)

    async def first(self, least: int) -> None:
        """Starts with the first wave, and reads each set as soon as its openings exist."""
        if self.max_drop is not None:
            return await self.fill(dict.fromkeys(self._pools, least))
        try:
            await together(self._read(side, self._at_hand(side)) for side in self._pools)
        except (SampleFailed, LimitReached) as problem:
            self.problem = str(problem)

    def _at_hand(self, side: SideName) -> int:
        """The first sample number whose outputs the store has, or the first wave writes."""
        pools = self._pools[side]
        written = [number for pool in pools for number in pool.outputs]
        return min(
            written
            or [number for number in pools[0].claimed if number not in pools[0].scores]
            or [next(pools[0].unused())]
        )

    async def fill(self, targets: dict[SideName, int]) -> None:
        await together(
            self._one_more(side) for side, target in targets.items() for _ in range(len(self.scores[side]), target)
        )

    async def _one_more(self, side: SideName) -> None:
        for _ in range(FAILURES_IN_A_ROW):
            number = max(self._next[side], max(self.scores[side], default=-1) + 1)
            self._next[side] = number + 1
            try:
                return await self._read(side, number)
            except SampleFailed as failure:
                problem = failure
        raise StorygateError(f"Variety could not be scored at {side}: {problem}.")

    async def _read(self, side: SideName, number: int) -> None:
        async def opening_of(pool: Pool) -> str | None:
            mode: Mode = "stored" if number in pool.failures else "any"
            with contextlib.suppress(SampleFailed, NotStored):
                return opening((await pool.generator.write(self._sampler.client, pool.case, number, mode)).text)
            return None

        pools, judge = self._pools[side], self._sampler.judge
        texts = await asyncio.gather(*map(opening_of, pools))
        openings = {pool.case.id: text for pool, text in zip(pools, texts, strict=True) if text}
        if judge is None or len(openings) < 2:
            raise SampleFailed("fewer than two outputs were written")
        reading = await read_set(judge, openings, number, "any")
        self.scores[side][number] = reading.score
        if number == min(self.scores[side]) or side not in self._shown:
            self._shown[side] = reading

    def series(self) -> Series | None:
        if self.max_drop is None:
            return None
        base, head = (list(self.scores[side].values()) for side in ("base", "head"))
        return (
            Series([Cell(base, head, self._sampler.comparison.same_prompts)], self.max_drop) if base and head else None
        )

    def result(self) -> VarietyResult | None:
        sides = {
            side: reading.model_copy(update={"score": sum(self.scores[side].values()) / len(self.scores[side])})
            for side, reading in self._shown.items()
        }
        return VarietyResult(base=sides.get("base"), head=sides["head"]) if "head" in sides else None


def _spread(pools: Sequence[Pool]) -> list[Pool]:
    count = min(len(pools), MOST_OPENINGS)
    return [pools[index * len(pools) // count] for index in range(count)]
