"""How many samples to buy. The verdict is always the plain rule on the means; docs/deciding.md explains the rest.

Each axis gets a sequential likelihood-ratio test of "didn't move" against "fell by twice the limit".
The cases are fixed, so noise is what differs between samples of one case.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, log, sqrt

Scores = Sequence[float]

ODDS_TO_BLOCK = 150  # far above the odds to pass: any axis can raise a false alarm, at any wave
ODDS_TO_PASS = 20
CLEARANCE = 2 / 3  # standard errors between a settled drop and the limit
FINEST_LIMIT = 0.125  # a tighter limit is sampled like this one, since no sample tells zero from nearly zero
# One imagined observation of noise, so that scores which agree by luck are not taken as exact.
PRIOR_NOISE = 0.5
PRIOR_PASS_FAIL_NOISE = 2.0


@dataclass(frozen=True)
class Cell:
    """One case on one axis. Neither side is empty."""

    base: Scores
    head: Scores

    @property
    def drop(self) -> float:
        return sum(self.base) / len(self.base) - sum(self.head) / len(self.head)


@dataclass(frozen=True)
class Series:
    """One axis. Every axis has the same cases in the same order."""

    cells: Sequence[Cell]
    max_drop: float
    pass_fail: bool = False
    shared: bool = False  # both sides have the same samples: no delta, no noise, nothing to buy

    @cached_property
    def drop(self) -> float:
        return sum(cell.drop for cell in self.cells) / len(self.cells)

    @property
    def over(self) -> bool:
        """The rule in floating point, which is close enough to plan samples by."""
        return self.drop > self.max_drop + 1e-9


@dataclass(frozen=True)
class Assessment:
    margin: float  # half the width of the delta's 95% interval
    settled: bool


@dataclass(frozen=True)
class Spread:
    """Squared deviations and their degrees of freedom. Adding two pools them."""

    squares: float
    freedom: int

    def __add__(self, other: "Spread") -> "Spread":
        return Spread(self.squares + other.squares, self.freedom + other.freedom)

    @property
    def variance(self) -> float:
        return self.squares / self.freedom


def within_cases(cases: Sequence[Scores]) -> Spread:
    squares = sum(sum(score * score for score in case) - sum(case) ** 2 / len(case) for case in cases)
    return Spread(max(0.0, squares), sum(len(case) - 1 for case in cases))


def _between_cases(cells: Sequence[Cell]) -> Spread:
    """For cases with a lone sample, which shows no noise: how their drops differ stands in, and errs high."""
    if not cells:
        return Spread(0, 0)
    weighted = [(cell.drop, 1 / (1 / len(cell.base) + 1 / len(cell.head))) for cell in cells]
    centre = sum(drop * weight for drop, weight in weighted) / sum(weight for _, weight in weighted)
    return Spread(sum(weight * (drop - centre) ** 2 for drop, weight in weighted), len(cells) - 1)


def _prior(pass_fail: bool) -> Spread:
    return Spread(PRIOR_PASS_FAIL_NOISE if pass_fail else PRIOR_NOISE, 1)


class _Test:
    """What one axis's samples say so far."""

    def __init__(self, series: Series) -> None:
        self.cases = len(series.cells)
        self.cells = cells = [] if series.shared else series.cells
        self.drop, self.over = series.drop, series.over
        self.limit = max(series.max_drop, FINEST_LIMIT)
        self.base, self.head = (
            _prior(series.pass_fail)
            + within_cases(side)
            + _between_cases([cell for cell, scores in zip(cells, side, strict=True) if len(scores) == 1])
            for side in ([cell.base for cell in cells], [cell.head for cell in cells])
        )
        self.settled = not cells or self._variance(*self._noise()) < self._variance_to_settle(self.drop)

    def _noise(self) -> tuple[float, float]:
        """Each side's noise, under the story that the samples must rule out."""
        base, head = self.base.variance, self.head.variance
        if not self.over:
            return base, head  # a head that fell may also have become erratic
        both = self.base + self.head  # a head that didn't move is like base
        # Most false alarms come from a first wave that looks quiet by luck, so few samples pay a surcharge.
        alike = max((base + head) / 2, both.variance) * (1 + 6 / both.freedom)
        return alike, alike

    def _variance(self, base: float, head: float, count: int = 0) -> float:
        """Of the drop, once every case has `count` samples on each side."""
        total = sum(base / max(count, len(cell.base)) + head / max(count, len(cell.head)) for cell in self.cells)
        return total / self.cases**2

    def _variance_to_settle(self, drop: float) -> float:
        """The log-likelihood ratio is 2 * limit * gap / variance."""
        gap = max(0.0, drop - self.limit if self.over else self.limit - drop)
        return min(2 * self.limit * gap / log(ODDS_TO_BLOCK if self.over else ODDS_TO_PASS), (gap / CLEARANCE) ** 2)

    def margin(self) -> float:
        students_t = 1.96 + 2.5 / (self.base + self.head).freedom
        return students_t * sqrt(self._variance(self.base.variance, self.head.variance))

    def likely_settled_by(self, count: int) -> bool:
        """A drop between the two stories is expected to drift a third of the way to the nearer one."""
        drop = self.drop
        if 0 < drop < 2 * self.limit:
            drop += ((2 * self.limit if self.over else 0) - drop) / 3
        return self._variance(*self._noise(), count) < self._variance_to_settle(drop)


def assess(series: Series) -> Assessment:
    test = _Test(series)
    return Assessment(test.margin(), test.settled)


def next_wave(gated: Sequence[Series], most: int, *, look_for_disasters: bool = True) -> list[tuple[int, int]] | None:
    """The total (base, head) samples wanted for each case, or None to stop."""
    tests = [_Test(series) for series in gated if not series.shared]
    if not tests or any(test.settled and test.over for test in tests):
        return None
    have = [(min(most, len(cell.base)), min(most, len(cell.head))) for cell in gated[0].cells]
    base = head = 0
    if look_for_disasters:
        head = max(to_meet_disasters(series.max_drop, len(have)) for series in gated)
    if doubtful := [test for test in tests if not test.settled]:
        base = head = max(head, _next_count(doubtful, fewest=min(map(min, have))))
    wanted = [(max(at_base, min(base, most)), max(at_head, min(head, most))) for at_base, at_head in have]
    return None if wanted == have else wanted


def _next_count(doubtful: Sequence[_Test], fewest: int) -> int:
    """The smallest count that is likely to end the run, from a quarter more to three times as many."""

    def ends_the_run(count: int) -> bool:
        likely = [axis for axis in doubtful if axis.likely_settled_by(count)]
        return len(likely) == len(doubtful) or any(axis.over for axis in likely)

    counts = range(ceil(fewest * 1.25), 3 * fewest)
    return counts.start + bisect_left(counts, True, key=ends_the_run)


def to_meet_disasters(max_drop: float, cases: int) -> int:
    """A fall of twice the limit may be a few 5s turned to 1s. This many head samples a case meet one 9 times in 10."""
    share_of_outputs = 2 * max(max_drop, 0.3) / 4
    return ceil(log(10) / share_of_outputs / cases)


def baseline_target(cases: Sequence[Scores], max_drop: float, pass_fail: bool) -> int:
    """Samples of each case to store, so that later pull requests nearly always pay for head alone.

    That takes a base whose standard error is a sixth of the limit.
    """
    spread = within_cases(cases)
    if not spread.freedom:  # lone samples: take all that differs between cases for noise
        spread = within_cases([[case[0] for case in cases]])
    noise = (spread + _prior(pass_fail)).variance
    return ceil(noise / len(cases) / (max(max_drop, FINEST_LIMIT) / 6) ** 2)
