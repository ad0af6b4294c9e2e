"""Where the marks of one axis's chart in history.html go. Across is in percent, so that it fits any width."""

import itertools
import math
from dataclasses import dataclass

from storygate.history_result import Entry, History
from storygate.report.figures import case_level, is_rate, level
from storygate.result import AxisResult

_LEFT, _RIGHT = 16.0, 96.0  # percent
_TOP, _BOTTOM = 14.0, 164.0  # pixels
_MOST_LABELS = 12


@dataclass(frozen=True)
class Point:
    x: str
    y: float
    is_blocked: bool
    title: str


@dataclass(frozen=True)
class Chart:
    axis: AxisResult
    points: list[Point]
    gaps: list[str]  # the places of commits that have no score
    levels: list[tuple[float, str]]  # height and label
    numbers: list[tuple[str, int]]  # place, and row in the table
    limit: float | None  # the height under which the last commit has drifted

    @property
    def segments(self) -> list[tuple[Point, Point]]:
        return list(itertools.pairwise(self.points))


def chart_of(history: History, axis: AxisResult) -> Chart:
    means = [entry.axes[axis.name] for entry in history.commits if axis.name in entry.axes]
    limit = _limit(history, axis, first=means[0])
    levels = _levels(axis, [*means, *([limit] if limit else [])])

    def across(number: int) -> str:
        share = (number - 1) / (len(history.commits) - 1) if history.commits[1:] else 0.5
        return f"{_LEFT + share * (_RIGHT - _LEFT):.2f}%"

    def height(mean: float) -> float:
        return round(_BOTTOM - (mean - levels[0]) / (levels[-1] - levels[0]) * (_BOTTOM - _TOP), 1)

    def point(number: int, entry: Entry) -> Point:
        mean = entry.axes[axis.name]
        is_blocked = any(row.name == axis.name and row.status == "regressed" for row in entry.changes)
        title = f"{entry.commit[:7]}: {level(axis, mean)}{', would have been blocked' if is_blocked else ''}"
        return Point(across(number), height(mean), is_blocked, title)

    numbered = list(enumerate(history.commits, 1))
    return Chart(
        axis=axis,
        points=[point(number, entry) for number, entry in numbered if axis.name in entry.axes],
        gaps=[across(number) for number, entry in numbered if axis.name not in entry.axes],
        levels=[(height(value), case_level(axis, value)) for value in levels],
        numbers=[(across(number), number) for number, _ in numbered[:: math.ceil(len(numbered) / _MOST_LABELS)]],
        limit=height(limit) if limit else None,
    )


def _limit(history: History, axis: AxisResult, *, first: float) -> float | None:
    """The points are means of all cases, so a limit that counts only some has no place among them."""
    if axis.status == "advisory" or not history.reach or history.reach.reached < history.reach.gated:
        return None
    return first - axis.max_drop if first - axis.max_drop >= 1 else None


def _levels(axis: AxisResult, values: list[float]) -> list[float]:
    """Round values around them all. They span a whole point or more, so that noise doesn't look like a fall."""
    is_narrow = max(values) - min(values) <= 2
    step = (0.4 if is_rate(axis) else 0.5) if is_narrow else 1
    low, high = math.floor((min(values) - 1) / step), math.ceil(round((max(values) - 1) / step, 9))
    while (high - low) * step < 1:
        low, high = (low - 1, high) if low else (low, high + 1)
    return [round(1 + number * step, 1) for number in range(low, high + 1)]
