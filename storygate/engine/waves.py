"""Buys samples in waves, while the verdict is in doubt."""

import asyncio
from collections.abc import Awaitable

from storygate.decide.failures import could_hide_a_drop, lean_to_head
from storygate.decide.stopping import FEW_FLOOR_CASES, baseline_target, next_wave
from storygate.engine.additions import grade_new_axes, try_edited_ruler
from storygate.engine.evidence import Evidence
from storygate.engine.pool import Pool
from storygate.engine.sampler import together
from storygate.errors import LimitReached, StorygateError
from storygate.result import SIDES

Targets = list[tuple[Pool, int]]


class Waves:
    def __init__(self, evidence: Evidence, samples: int | None = None) -> None:
        """`samples` fixes the count for each case."""
        self.evidence, self.sampler, self.comparison = evidence, evidence.sampler, evidence.comparison
        bounds = self.comparison.config.gate.samples.bounds(len(evidence.pools["head"]))
        self.least, self.most = (samples, samples) if samples else bounds
        self.count = 0  # of waves that made a call
        self.limit: str | None = None  # that acted as the cap
        self._untried = self.comparison.ruler_edited
        self._first: Targets = [(pool, self.least) for pool in evidence.gated_pools]

    async def run(self, deadline: float | None) -> None:
        try:
            async with asyncio.timeout_at(deadline):
                await (self._shard() if self.comparison.options.shard else self._all())
        except (LimitReached, TimeoutError) as limit:
            self.limit = str(limit) or f"limits.timeout ({self.comparison.config.limits.timeout:g} s) was reached"
            if self.sampler.unconfirmed:
                raise StorygateError(
                    f"{self.limit} while an output under a floor awaited its second judging."
                ) from None
            if not self._has_minimum():
                raise StorygateError(
                    f"{self.limit} before every case had its minimum of samples. Raise the limit, or run again: "
                    "finished samples are kept."
                ) from None

    def _has_minimum(self) -> bool:
        sets = self.evidence.sets
        unfinished = self._untried or (sets.max_drop is not None and not sets.series())
        return all(len(pool.scores) >= target for pool, target in self._first) and not unfinished

    async def _take_stock(self, pools: list[Pool]) -> bool:
        """Take what is free and plan the first wave. True when that wave adds to earlier evidence."""
        carried = self.evidence.carried
        await self.sampler.recall(pools)
        counted = [len(pool.scores) for pool in pools]
        await self.sampler.collect(pools, self.most)
        # Carried scores whose outputs are gone could show nothing, so they too get new samples.
        unseen = carried and not any(pool.outputs for pool in pools if pool.generator.side == "head")
        adding = bool(self.comparison.options.rerun or unseen)
        if not carried:
            # Shards have added theirs already.
            adding &= not self.comparison.options.stores
            counted = [len(pool.scores) for pool in pools]
        self._first = [(pool, count * adding + self.least) for pool, count in zip(pools, counted, strict=True)]
        self.most = max([self.most, *(target for _, target in self._first)])
        return adding

    async def _shard(self) -> None:
        share, shares = self.comparison.options.shard or (1, 1)
        mine = [pools[share - 1 :: shares] for pools in self.evidence.pools.values()]
        await self._take_stock([pool for pools in zip(*mine, strict=True) for pool in pools])
        await self._wave(self.sampler.fill(self._first))

    async def _all(self) -> None:
        evidence, sampler = self.evidence, self.sampler
        if self.comparison.options.live:
            await sampler.reach_models(evidence.pools["head"][0])
        adding = await self._take_stock(evidence.gated_pools)
        await self._wave(self._first_wave(adding))
        await together([grade_new_axes(evidence, self.least), try_edited_ruler(evidence)])
        self._untried = False
        while not sampler.client.outdated and (jobs := await self._next()):
            await self._wave(together(jobs))

    async def _wave(self, work: Awaitable[None]) -> None:
        budget = self.sampler.client.caller.budget
        calls = budget.calls
        try:
            await work
        finally:
            self.count += budget.calls > calls

    async def _first_wave(self, adding: bool) -> None:
        sets, limits = self.evidence.sets, self.comparison.config.limits
        least_sets = self.least + (max(map(len, sets.scores.values()), default=0) if adding else 0)
        targets = self._first + [(pool, self.least) for pool in self.evidence.ungated_pools]
        if limits.max_calls is None:
            await together([sets.first(least_sets), self.sampler.fill(targets)])
        else:  # the verdict has the first claim on the calls
            await self.sampler.fill(targets)
            await sets.first(least_sets)

    async def _next(self) -> list[Awaitable[None]]:
        """The next wave's work. With none, the run is over."""
        evidence = self.evidence
        await self.sampler.collect(evidence.gated_pools, self.most)
        wanted = (self._evened() or self._for_the_gate()) if evidence.pairs else self._for_a_baseline()
        targets = [(pool, target) for pool, target in wanted if target > len(pool.scores)]
        jobs: list[Awaitable[None]] = [self.sampler.fill(targets)] if targets else []
        if (variety := evidence.sets.series()) and (plan := next_wave([variety], self.most)):
            jobs.append(evidence.sets.fill(dict(zip(SIDES, plan[0], strict=True))))
        return jobs

    def _evened(self) -> Targets:
        """A case that the edit doesn't reach must count the same samples on both sides, or it would show a delta."""
        return [
            (min(pair, key=lambda pool: len(pool.scores)), max(counts))
            for pair in self.evidence.pairs
            if len(counts := {len(pool.scores) for pool in pair}) > 1 and self.comparison.same_requests(pair[0].case)
        ]

    def _for_the_gate(self) -> Targets:
        evidence = self.evidence
        if tripped := {case for name in evidence.gated_axes for case in evidence.floor_cases(name)}:
            # Base may do the same now and then. Before one or two outputs block, it gets every chance to.
            few = len(tripped) <= FEW_FLOOR_CASES
            return [(base, self.most) for base, _ in evidence.pairs if few and base.case.id in tripped]
        gated = evidence.series(evidence.gated_axes)
        attempts = evidence.attempts("base"), evidence.attempts("head")
        if not gated or lean_to_head(*attempts):
            return []
        plan = next_wave(gated, self.most)
        if plan is None and could_hide_a_drop(*attempts, gated, at_cap=False):
            plan = [(min(self.most, 2 * len(head.scores)),) * 2 for _, head in evidence.pairs]
        if plan is None:
            return []
        deepest = max(head for _, head in plan)
        targets: Targets = []
        for pair, counts in zip(evidence.pairs, plan, strict=True):
            if not self.comparison.same_requests(pair[0].case):
                # Alike so far is not alike for good: a random branch may yet reach the edit.
                targets += zip(pair, (deepest, deepest) if evidence.shared(*pair) else counts, strict=True)
        return targets

    def _for_a_baseline(self) -> Targets:
        config, axes, pools = self.comparison.config, self.comparison.ruler.axes, self.evidence.pools["head"]
        if self.comparison.compares or not self.evidence.gated_axes:
            return []
        scores = [
            ([pool.column(name) for pool in pools], config.max_drop(axes[name]), axes[name].kind == "checks")
            for name in self.evidence.gated_axes
        ]
        target = baseline_target(scores, self.most)
        return [(pool, target) for pool in pools]
