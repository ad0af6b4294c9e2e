"""Where the marks of report.html's chart go, as percentages of its width."""

import math
from dataclasses import dataclass

from storygate.report.figures import POINTS_PER_SCORE, exact, is_rate, percent
from storygate.result import AxisResult

_EDGE = 6.0  # room for the outer labels
_STEPS = (0.25, 0.5, 1.0, 2.0, 4.0)
_RATE_STEPS = (0.2, 0.4, 1.0, 2.0, 4.0)  # 5, 10, 25, 50 and 100 points
_MOST_TICKS = 7


@dataclass(frozen=True)
class Marks:
    value: str
    low: str
    high: str
    limit: str | None


@dataclass(frozen=True)
class Chart:
    origin: str
    ticks: list[tuple[str, str]]  # place and label
    rows: list[Marks | None]
    note: str = ""  # on the scale


def _place(value: float, low: float, high: float) -> str:
    share = (min(max(value, low), high) - low) / (high - low)
    return f"{_EDGE + share * (100 - 2 * _EDGE):.2f}%"


def mean_chart(axes: list[AxisResult]) -> Chart:
    origin = _place(1, 1, 5)
    rows: list[Marks | None] = [Marks(_place(axis.head, 1, 5), origin, _place(axis.head, 1, 5), None) for axis in axes]
    label = percent if all(map(is_rate, axes)) else str
    return Chart(origin, [(_place(tick, 1, 5), label(tick)) for tick in range(1, 6)], rows)


def delta_chart(axes: list[AxisResult]) -> Chart:
    """Each delta with its interval and its limit, on one scale."""
    rates = [is_rate(axis) for axis in axes]
    unit = POINTS_PER_SCORE if all(rates) else 1
    spans = [
        None
        if axis.delta is None or axis.kind == "cut_off"
        else (axis.delta, axis.delta - (axis.margin or 0), axis.delta + (axis.margin or 0), -axis.max_drop)
        for axis in axes
    ]
    # No mean can move by more than 4.
    steps = _RATE_STEPS if all(rates) else _STEPS
    values = [-steps[0], steps[0], *(min(max(value, -4), 4) for span in spans if span for value in span)]
    step = next(step for step in steps if (max(values) - min(values)) / step < _MOST_TICKS - 1)
    first, last = math.floor(min(values) / step), math.ceil(max(values) / step)

    def place(value: float) -> str:
        return _place(value, first * step, last * step)

    labels = {tick * step: exact(round(tick * step * unit, 2)) for tick in range(first, last + 1)}
    ticks = [(place(value), label.replace("-", "−")) for value, label in labels.items()]
    note = f"On its scale, 1 is {POINTS_PER_SCORE} points of a pass rate." if any(rates) and not all(rates) else ""
    return Chart(place(0), ticks, [Marks(*map(place, span)) if span else None for span in spans], note)
