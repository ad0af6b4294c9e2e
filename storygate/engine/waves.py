"""Buys samples in waves, for as long as the planner asks for more."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from storygate.decide.evidence import Evidence
from storygate.decide.ledger import ALL_CASES
from storygate.decide.planner import Job, first_wave, plan
from storygate.decide.policy import CUT_OFF, Policy
from storygate.engine.comparison import Comparison
from storygate.engine.sampler import Sampler
from storygate.engine.sets import Sets
from storygate.engine.work import each, together
from storygate.result import VARIETY

_log = logging.getLogger(__name__)


class Waves:
    def __init__(self, comparison: Comparison, sampler: Sampler, policy: Policy) -> None:
        self.policy = policy
        self.sets = Sets(comparison, sampler)
        self._comparison, self._sampler, self._ledger = comparison, sampler, sampler.ledger
        self._minimum = first_wave(self._ledger, policy)

    @property
    def has_minimum(self) -> bool:
        return all(self._ledger.count(job.variant, job.case) >= job.count for job in self._minimum)

    async def take_stock(self, *, carried: bool) -> None:
        """Plan the first wave. On a rerun it comes on top of the evidence so far."""
        options, policy = self._comparison.options, self.policy
        drawn = [(variant, case) for case in policy.cases for variant in policy.variants]
        if carried:
            await each(
                drawn, lambda pair: self._sampler.recall(*pair), at_once=self._comparison.config.limits.concurrency
            )
            # Scores whose outputs are gone could show nothing, so they too get new samples.
            has_scores = any(self._ledger.count(policy.head, case) for case in policy.cases)
            adding = options.rerun or (
                has_scores and not any(self._sampler.samples(policy.head, case) for case in policy.cases)
            )
        else:
            adding = options.rerun and not options.stores  # shards have added theirs already
            if adding:
                await self._collect(policy.cap(len(policy.cases)))
        self._minimum = first_wave(self._ledger, policy, on_top=adding)
        if adding:
            self.policy = replace(policy, most=max(policy.most, *(job.count for job in self._minimum)))

    async def run_shard(self, share: int, shares: int) -> None:
        mine = set(self.policy.cases[share - 1 :: shares])
        self._minimum = [job for job in self._minimum if job.case in mine]
        await self.run_minimum()

    async def run_minimum(self) -> None:
        await self.wave(self._minimum)

    async def run_first(self) -> None:
        """The minimum, with the cases that gate nothing yet and a reading of variety."""
        policy = self.policy
        ungated = [pairing.case.id for pairing in self._comparison.ruler.pairings if pairing.ungated]
        jobs = [*self._minimum, *(Job(policy.head, case, policy.least) for case in ungated)]
        if policy.variety_max_drop is not None:
            await self.wave(jobs)
        elif self._comparison.config.limits.max_calls is None:
            await together([self.sets.inform(), self.wave(jobs)])
        else:  # the verdict has the first claim on the calls
            await self.wave(jobs)
            await self.sets.inform()

    async def run_rest(self, waived: Callable[[], Collection[str]]) -> None:
        """A block on a `waived` axis doesn't end the sampling, since the other axes then decide."""
        while not self._comparison.gateway.outdated:
            reached = Evidence(self._ledger, self.policy).reached if self.policy.base else self.policy.cases
            await self._collect(self.policy.cap(len(reached)) if reached else self.policy.most)
            if not (jobs := plan(self._ledger, without(self.policy, waived()))):
                _log.info("No more samples are needed")
                return
            await self.wave(jobs)

    async def _collect(self, most: int) -> None:
        policy = self.policy
        await self._sampler.collect(Job(variant, case, most) for case in policy.cases for variant in policy.variants)

    async def wave(self, jobs: Sequence[Job]) -> None:
        _log.info("A wave of %d samples", sum(job.count - self._ledger.count(job.variant, job.case) for job in jobs))
        budget = self._comparison.gateway.caller.budget
        calls = budget.calls
        of_sets = [job for job in jobs if job.case == ALL_CASES]
        of_cases = [job for job in jobs if job.case != ALL_CASES]
        try:
            await together([self._sampler.do(of_cases), self.sets.do(of_sets)])
        finally:
            self._sampler.waves += budget.calls > calls


def without(policy: Policy, axes: Collection[str]) -> Policy:
    """The policy, were these axes not gated."""
    return replace(
        policy,
        limits={name: limit for name, limit in policy.limits.items() if name not in axes},
        variety_max_drop=None if VARIETY in axes else policy.variety_max_drop,
        cut_offs_block=policy.cut_offs_block and CUT_OFF not in axes,
    )
