"""How well an axis's grader agrees with people who scored the same outputs."""

from collections.abc import Sequence
from statistics import fmean, pvariance

from storygate.result import Record


class Agreement(Record):
    labelled: int
    bias: float  # how much higher the grader scores
    mean_gap: float
    within_a_point: float  # a share of the outputs
    kappa: float | None  # quadratically weighted: 1 is perfect, 0 is chance. None when every score is the same


def agreement(pairs: Sequence[tuple[float, float]]) -> Agreement | None:
    """Each pair is the grader's score of one output, then people's."""
    if not pairs:
        return None
    gaps = [graded - labelled for graded, labelled in pairs]
    by_chance = sum(map(pvariance, zip(*pairs, strict=True))) + fmean(gaps) ** 2
    return Agreement(
        labelled=len(pairs),
        bias=fmean(gaps),
        mean_gap=fmean(map(abs, gaps)),
        within_a_point=fmean(abs(gap) <= 1 + 1e-9 for gap in gaps),
        kappa=1 - fmean(gap * gap for gap in gaps) / by_chance if by_chance else None,
    )
