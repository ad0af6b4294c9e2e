"""What a run has to decide, and how many samples it may buy for that."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, sqrt

CUT_OFF = "cut_off"  # the tripwire's name in results and waivers
MOST_SAMPLES_OF_A_CASE = 200
_POINT_OF_PASS_RATE = 0.04  # on the scale from 1 to 5


@dataclass(frozen=True)
class Limit:
    """One axis's part of the rule."""

    max_drop: float | None  # None is the default of a pass-or-fail axis
    pass_fail: bool = False
    floor: float | None = None

    def for_cases(self, cases: int) -> float:
        """The largest fall that passes. By default 15 points of pass rate up to 8 cases, narrowing to 5 from 72."""
        if self.max_drop is not None:
            return self.max_drop
        points = min(15, max(5, 15 * sqrt(8 / cases)))
        return round(round(points, 1) * _POINT_OF_PASS_RATE, 3)


@dataclass(frozen=True, kw_only=True)
class Policy:
    limits: Mapping[str, Limit]  # of the axes that can block
    cases: Sequence[str]  # to sample
    unreached: Sequence[str] = ()  # the suite's other cases, which the change is known not to reach
    surely_reached: Collection[str] = ()  # among `cases`. The others count once their samples differ
    least: int  # samples of each case, when the change reaches them all
    most: int
    base: str | None = "base"  # None when `head` is measured alone
    head: str = "head"
    fills_baseline: bool = False  # alone, it is sampled until it can serve as a later run's base
    variety_max_drop: float | None = None
    cut_offs_block: bool = True

    @property
    def variants(self) -> list[str]:
        return [self.head] if self.base is None else [self.base, self.head]

    def cap(self, reached: int) -> int:
        """The suite's cap, spread over the cases that count, so that few cases are measured as surely as all."""
        return self.spread(self.most, reached)

    def spread(self, count: int, reached: int) -> int:
        in_all = count * (len(self.cases) + len(self.unreached))
        return max(count, min(MOST_SAMPLES_OF_A_CASE, ceil(in_all / max(1, reached))))
