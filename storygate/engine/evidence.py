"""Everything that a run has measured, in the shapes that deciding needs."""

import time
from collections.abc import Iterable

from storygate.decide.failures import Attempts
from storygate.decide.stopping import Cell, Series
from storygate.engine.comparison import Comparison
from storygate.engine.pool import Pool
from storygate.engine.sampler import Sampler
from storygate.engine.sets import Sets
from storygate.gateway.client import Client
from storygate.gateway.store import oldest_valid
from storygate.hashing import digest
from storygate.result import SideName, Tallies


class Evidence:
    def __init__(self, comparison: Comparison, client: Client) -> None:
        self.comparison = comparison
        self.sampler = Sampler(comparison, client)
        ruler = comparison.ruler
        self.pools: dict[SideName, list[Pool]] = {
            generator.side: [Pool(generator, pairing) for pairing in ruler.gated] for generator in comparison.generators
        }
        self.pairs = list(zip(self.pools["base"], self.pools["head"], strict=True)) if comparison.base else []
        self.gated_pools = [pool for pools in zip(*self.pools.values(), strict=True) for pool in pools]
        self.ungated_pools = [Pool(comparison.head, pairing) for pairing in ruler.pairings if pairing.ungated]
        self.sets = Sets(self.sampler, self.pools)
        self.gated_axes = [name for name, axis in ruler.axes.items() if not axis.advisory]
        self._started = time.time()
        self.ungraded: list[str] = []  # why outputs have no score on axes that gate nothing yet
        self.carried: Tallies | None = None
        prompts = [generator.prompt_sha for generator in comparison.generators]
        self._key = digest(prompts, comparison.ruler_sha, list(ruler.axes), [pair.case.id for pair in ruler.gated])[:32]

    @property
    def fresh(self) -> bool:
        return self.carried.fresh if self.carried else self.comparison.options.fresh

    def shared(self, base: Pool, head: Pool) -> bool:
        if base.scores != head.scores:
            return False
        seen_alike = base.origins == head.origins and len(base.origins) == len(base.scores)
        return seen_alike or self.comparison.same_requests(base.case)

    def series(self, names: Iterable[str]) -> list[Series]:
        config, axes = self.comparison.config, self.comparison.ruler.axes
        pairs = [(base, head, self.shared(base, head)) for base, head in self.pairs]
        return [
            Series(
                [Cell(base.column(name), head.column(name), shared) for base, head, shared in pairs],
                config.max_drop(axes[name]),
                axes[name].kind == "checks",
            )
            for name in names
        ]

    def attempts(self, side: SideName) -> Attempts:
        earlier = self.carried.failures.get(side, 0) if self.carried else 0
        pools = self.pools[side]
        return Attempts(earlier + sum(len(pool.failures) for pool in pools), sum(len(pool.scores) for pool in pools))

    def floor_cases(self, name: str) -> list[str]:
        floor = self.comparison.ruler.axes[name].floor or 0
        return [
            base.case.id
            for base, _ in self.pairs
            if (name, base.case.id) in self.sampler.under_floor and min(base.column(name)) >= floor
        ]

    def carry(self, tallies: Tallies) -> None:
        if tallies.key != self._key or tallies.created < oldest_valid():
            return
        self.carried = tallies
        if tallies.fresh:  # another job discarded the older samples, and this store may still have them
            self.sampler.client.since = tallies.created
        for side, pools in self.pools.items():
            for pool, rows in zip(pools, tallies.scores[side], strict=True):
                pool.scores = {number: dict(zip(tallies.axes, row, strict=True)) for number, row in rows.items()}
        if self.sets.max_drop is not None:
            self.sets.scores |= {side: dict(enumerate(scores)) for side, scores in tallies.variety.items()}
        self.sampler.under_floor |= set(tallies.under_floor)
        self.sampler.client.versions |= tallies.versions

    def tallies(self) -> Tallies:
        axes = list(self.comparison.ruler.axes)
        return Tallies(
            key=self._key,
            created=self.carried.created if self.carried else self._started,
            versions=self.sampler.client.versions,
            fresh=self.fresh,
            axes=axes,
            scores={
                side: [{number: [row[name] for name in axes] for number, row in pool.scores.items()} for pool in pools]
                for side, pools in self.pools.items()
            },
            variety={side: list(scores.values()) for side, scores in self.sets.scores.items()},
            under_floor=sorted(self.sampler.under_floor),
            failures={side: self.attempts(side).failed for side in self.pools},
        )
