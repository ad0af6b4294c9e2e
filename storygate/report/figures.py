"""Numbers as they are printed. Scores run from 1 to 5; a pass-or-fail axis shows them as 0% to 100%."""

import functools
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from storygate.result import AxisResult

NONE = "–"
POINTS_PER_SCORE = 25
_MOST_DECIMALS = 12
_FINEST = Decimal(10) ** -_MOST_DECIMALS
_OUTCOMES = {5.0: "pass", 3.0: "capped", 1.0: "fail"}


@dataclass(frozen=True, kw_only=True)
class Figures:
    """One row of the table, with its units."""

    base: str = NONE
    head: str
    delta: str = NONE
    drop: str = NONE  # the delta without its sign
    margin: str = NONE
    limit: str


def is_rate(axis: AxisResult) -> bool:
    return axis.kind in ("checks", "cut_off")


def figures(axis: AxisResult) -> Figures:
    if axis.base is None or axis.delta is None:
        limit = _points(_rounded(_in_points(axis.max_drop), 1)) if is_rate(axis) else exact(axis.max_drop)
        return Figures(head=level(axis, axis.head), limit=limit)
    return (_rate_figures if is_rate(axis) else _score_figures)(axis, axis.base, axis.delta)


def _rounded(value: float | Decimal, decimals: int) -> Decimal:
    return Decimal(str(value)).quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)


def _agree(axis: AxisResult, *, drop: Decimal, by_hand: Decimal, limit: Decimal) -> bool:
    """Whether the printed drop, and printed base minus printed head too, stand on the verdict's side of the limit."""
    return (drop > limit) == (by_hand > limit) == axis.over_limit


def _forced(axis: AxisResult, *, drop: Decimal, limit: Decimal) -> Decimal:
    """For a drop too near its limit for a float to tell: round towards the exact answer."""
    return max(drop, limit + _FINEST) if axis.over_limit else min(drop, limit)


def _sign(drop: Decimal) -> str:
    return "−" if drop > 0 else "+" if drop < 0 else ""


def _score_figures(axis: AxisResult, base_score: float, delta: float) -> Figures:
    limit = Decimal(repr(axis.max_drop))
    for decimals in range(2, _MOST_DECIMALS + 1):
        base, head, drop = (_rounded(value, decimals) for value in (base_score, axis.head, -delta))
        if _agree(axis, drop=drop, by_hand=base - head, limit=limit):
            break
    else:
        drop = _forced(axis, drop=drop, limit=limit)
    return Figures(
        base=f"{base:f}",
        head=f"{head:f}",
        delta=f"{_sign(drop)}{abs(drop):f}",
        drop=f"{abs(drop):f}",
        margin=margin(axis, axis.margin),
        limit=exact(axis.max_drop),
    )


def _rate_figures(axis: AxisResult, base_score: float, delta: float) -> Figures:
    rates = (_in_percent(base_score), _in_percent(axis.head), _in_points(-delta))
    for decimals in range(max(map(_fewest_decimals, rates)), _MOST_DECIMALS + 1):
        base, head, drop = (_rounded(rate, decimals) for rate in rates)
        limit = _rounded(_in_points(axis.max_drop), max(decimals, 1))
        if decimals == 0 and base - head != drop:
            continue  # 100% to 88% must not read as 13 points
        if axis.kind == "cut_off" or _agree(axis, drop=drop, by_hand=base - head, limit=limit):
            break
    else:
        drop = _forced(axis, drop=drop, limit=limit)
    # A tripwire has no limit, and its row would read as the share that was cut off.
    tripwire = axis.kind == "cut_off"
    unit = "% whole" if tripwire else "%"
    return Figures(
        base=f"{base.normalize():f}{unit}",
        head=f"{head.normalize():f}{unit}",
        delta=_sign(drop) + _points(abs(drop)),
        drop=_points(abs(drop)),
        margin=NONE if tripwire else margin(axis, axis.margin),
        limit=NONE if tripwire else _points(limit),
    )


def _in_points(change: float) -> Decimal:
    return Decimal(repr(change)) * POINTS_PER_SCORE


def _in_percent(value: float) -> Decimal:
    return _in_points(value) - POINTS_PER_SCORE


def _fewest_decimals(rate: Decimal) -> int:
    """Only a rate that is 0 or 100 may be printed as that."""
    return next((decimals for decimals in range(5) if abs(_rounded(rate, decimals)) not in (0, 100)), 0)


def _short(rate: Decimal) -> Decimal:
    """With one decimal for a half, as in 7 of 8."""
    return _rounded(rate, max(_fewest_decimals(rate), int(rate % 1 == Decimal("0.5")))).normalize()


def _points(points: Decimal) -> str:
    return f"{points.normalize():f} {'point' if points == 1 else 'points'}"


def percent(value: float) -> str:
    """A mean of passes, which score 5, and fails, which score 1."""
    return f"{_short(_in_percent(value)):f}%"


def level(axis: AxisResult, value: float | None) -> str:
    """A mean on this axis."""
    return percent(value) if is_rate(axis) and value is not None else mean(value)


def case_level(axis: AxisResult, value: float | None) -> str:
    """Like `level`, without trailing zeros."""
    return level(axis, value) if is_rate(axis) else score(value)


def distance(change: float, *, rates: bool) -> str:
    """How far two means lie apart."""
    return _points(_short(_in_points(abs(change)))) if rates else mean(abs(change))


def margin(axis: AxisResult, width: float | None) -> str:
    """An interval that has any width is never printed as having none."""
    if width is None:
        return NONE
    if is_rate(axis):
        return f"±{_short(_in_points(width)):f}"
    return f"±{max(width, 0.01) if width else 0:.2f}"


def grade(axis: AxisResult | None, value: float) -> str:
    """One output's score."""
    if axis and axis.kind == "cut_off":
        return "whole" if value == 5 else "cut off"
    return _OUTCOMES[value] if axis and axis.kind == "checks" and value in _OUTCOMES else score(value)


def exact(value: float) -> str:
    """A setting, as its author wrote it."""
    return f"{Decimal(repr(value)).normalize():f}"


def mean(value: float | None) -> str:
    return NONE if value is None else f"{_rounded(value, 2):f}"


@functools.lru_cache(maxsize=1024)
def score(value: float | None) -> str:
    return NONE if value is None else f"{_rounded(value, 2).normalize():f}"


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    if dollars == 0 or dollars >= 0.1:
        return f"${dollars:,.2f}"
    return f"${Decimal(f'{dollars:.1e}'):f}"  # two significant digits


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s"


def change(base: float | None, head: float | None) -> str:
    if not base or head is None:
        return NONE
    growth = round((head / base - 1) * 100)
    return f"{growth:+,}%".replace("-", "−") if growth else "0%"
