"""One run of the gate on drawn scores, with the real stopping rule and no model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from storygate.decide.stopping import FEW_FLOOR_CASES, Cell, Scores, Series, baseline_target, next_wave

Draw = Callable[[int], Scores]  # a case's number -> one new output's score on each axis
Planner = Callable[[Sequence[Series], int], list[tuple[int, int]] | None]


@dataclass(frozen=True)
class Limit:
    max_drop: float
    pass_fail: bool = False
    floor: float | None = None


@dataclass(frozen=True)
class Trial:
    blocking: list[bool]  # by axis
    series: list[Series]
    outputs: int  # bought by the pull request
    waves: int

    @property
    def blocked(self) -> bool:
        return any(self.blocking)


class _Side:
    def __init__(self, draw: Draw, axes: int, cases: int) -> None:
        self.draw, self.counts = draw, [0] * cases
        self.scores: list[list[list[float]]] = [[[] for _ in range(cases)] for _ in range(axes)]

    def fill(self, wanted: Sequence[int]) -> None:
        for case, count in enumerate(wanted):
            while self.counts[case] < count:
                self.counts[case] += 1
                for axis, score in zip(self.scores, self.draw(case), strict=True):
                    axis[case].append(score)


@dataclass(frozen=True)
class SimulatedGate:
    limits: Sequence[Limit]
    cases: int
    least: int
    most: int
    planner: Planner = next_wave

    def run(self, draw_base: Draw, draw_head: Draw, warm: bool = False) -> Trial:
        """`warm` first fills the store with base, as `storygate eval` does."""
        base, head = (_Side(draw, len(self.limits), self.cases) for draw in (draw_base, draw_head))
        if warm:
            self._store(base)
        stored, waves = sum(base.counts), 0
        series = [
            Series([Cell(*sides) for sides in zip(before, after, strict=True)], limit.max_drop, limit.pass_fail)
            for limit, before, after in zip(self.limits, base.scores, head.scores, strict=True)
        ]
        plan: list[tuple[int, int]] | None = [(self.least, self.least)] * self.cases
        while plan:
            base.fill([count for count, _ in plan])
            head.fill([count for _, count in plan])
            waves += 1
            plan = self._plan(series, base, head)
        blocking = [axis.over or bool(cases) for axis, cases in zip(series, self._tripped(series), strict=True)]
        return Trial(blocking, series, sum(base.counts) + sum(head.counts) - stored, waves)

    def _tripped(self, series: Sequence[Series]) -> list[list[int]]:
        """Each axis's cases that trip its floor, taking it that the second judging agrees."""
        return [
            [case for case, cell in enumerate(axis.cells) if min(cell.head) < limit.floor <= min(cell.base)]
            if limit.floor
            else []
            for axis, limit in zip(series, self.limits, strict=True)
        ]

    def _plan(self, series: Sequence[Series], base: _Side, head: _Side) -> list[tuple[int, int]] | None:
        if not (tripped := {case for cases in self._tripped(series) for case in cases}):
            return self.planner(series, self.most)
        wanted = [self.most if case in tripped else count for case, count in enumerate(base.counts)]
        if len(tripped) > FEW_FLOOR_CASES or wanted == base.counts:
            return None
        return list(zip(wanted, head.counts, strict=True))

    def _store(self, base: _Side) -> None:
        axes = [(axis, limit.max_drop, limit.pass_fail) for axis, limit in zip(base.scores, self.limits, strict=True)]
        target = self.least
        while target > base.counts[0]:
            base.fill([target] * self.cases)
            target = baseline_target(axes, self.most)
