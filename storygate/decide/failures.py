"""Whether outputs that couldn't be scored may be hiding a regression."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from storygate.decide.stopping import Series

_SMALLEST_EXCESS = 3


@dataclass(frozen=True)
class Attempts:
    failed: int
    scored: int

    @property
    def total(self) -> int:
        return self.failed + self.scored


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def lean_to_head(base: Attempts, head: Attempts, significance: float = 0.01) -> bool:
    """Fisher's exact test, one-sided."""
    if not head.failed:
        return False
    failed = base.failed + head.failed
    ways = _log_choose(base.total + head.total, failed)
    chance = sum(
        math.exp(_log_choose(head.total, count) + _log_choose(base.total, failed - count) - ways)
        for count in range(head.failed, min(failed, head.total) + 1)
    )
    return chance < significance


def could_hide_a_drop(base: Attempts, head: Attempts, gated: Sequence[Series], at_cap: bool) -> bool:
    """Would an axis be over its limit if head's extra failures had all scored 1?

    Two such failures are a reason to draw more. It takes three to withhold a pass.
    """
    usual = base.failed / base.total
    excess = head.failed - head.total * usual
    if at_cap:  # where base fails too, one standard error of the excess is put down to chance
        excess -= head.total * math.sqrt(usual * (1 - usual) * (1 / base.total + 1 / head.total))
    if excess < _SMALLEST_EXCESS - (not at_cap):
        return False
    for series in gated:
        after = fmean(fmean(cell.head) for cell in series.cells)
        if series.drop + (after - 1) * excess / head.total > series.max_drop:
            return True
    return False
