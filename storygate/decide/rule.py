"""The rule: blocked means that some gated axis's mean fell by more than its limit, or that a floor tripped."""

import functools
from collections.abc import Iterable, Sequence
from fractions import Fraction

from storygate.result import AxisResult, Verdict


@functools.lru_cache(maxsize=4096)
def exact(number: float) -> Fraction:
    """The number as it was written, so that 4.4 - 4.1 is 0.3."""
    return Fraction(repr(number))


def mean(scores: Sequence[float]) -> Fraction:
    return sum(map(exact, scores), Fraction()) / len(scores)


def mean_of_cases(cases: Iterable[Sequence[float]]) -> Fraction:
    """Every case weighs the same, however many samples it has."""
    means = [mean(scores) for scores in cases]
    return sum(means, Fraction()) / len(means)


def over_limit(base: Fraction, head: Fraction, max_drop: float) -> bool:
    return base - head > exact(max_drop)


def verdict(axes: Sequence[AxisResult], errors: Sequence[str]) -> Verdict:
    statuses = {axis.status for axis in axes}
    if "regressed" in statuses:
        return "blocked"
    if errors:
        return "error"
    return "waived" if "waived" in statuses else "passed"
