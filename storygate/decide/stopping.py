"""How many samples to buy. The verdict itself is always the plain rule on the means."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log, sqrt
from statistics import fmean


@dataclass(frozen=True)
class Cell:
    """One case on one axis. Neither side is empty."""

    base: Sequence[float]
    head: Sequence[float]
    shared: bool = False  # both sides made the same requests: no delta, no noise, nothing to buy


@dataclass(frozen=True)
class Series:
    """One axis. Every axis has the same cases in the same order."""

    cells: Sequence[Cell]
    max_drop: float
    pass_fail: bool = False


@dataclass(frozen=True)
class Assessment:
    margin: float  # half the width of the delta's 95% interval
    settled: bool


def _noise(cases: Sequence[Sequence[float]]) -> float:
    squares = sum(sum(x * x for x in case) - sum(case) ** 2 / len(case) for case in cases)
    return (squares + 2 * 0.5) / (sum(len(case) - 1 for case in cases) + 2)


def _drop(series: Series) -> float:
    return fmean(fmean(cell.base) - fmean(cell.head) for cell in series.cells)


def assess(series: Series) -> Assessment:
    cells = [cell for cell in series.cells if not cell.shared]
    if not cells:
        return Assessment(0, True)
    base, head = _noise([cell.base for cell in cells]), _noise([cell.head for cell in cells])
    variance = sum(base / len(cell.base) + head / len(cell.head) for cell in cells) / len(series.cells) ** 2
    evidence = 2 * max(series.max_drop, 0.15) * (_drop(series) - series.max_drop) / variance
    return Assessment(1.96 * sqrt(variance), evidence > log(300) or evidence < -log(20))


def next_wave(gated: Sequence[Series], most: int) -> list[tuple[int, int]] | None:
    """The total (base, head) samples wanted for each case, or None to stop."""
    settled = [assess(series).settled for series in gated]
    if all(settled) or any(done and _drop(s) > s.max_drop for s, done in zip(gated, settled, strict=True)):
        return None
    cells = gated[0].cells
    have = [(min(most, len(cell.base)), min(most, len(cell.head))) for cell in cells]
    plan = []
    for cell, (base, head) in zip(cells, have, strict=True):
        count = min(most, ceil(1.6 * min(base, head)))
        plan.append((base, head) if cell.shared else (max(base, count), max(head, count)))
    return None if plan == have else plan


def baseline_target(scores: Sequence[tuple[Sequence[Sequence[float]], float, bool]], most: int) -> int:
    """How many samples of each case to store, so that later pull requests nearly always pay for head alone."""
    return min(most, 8)
