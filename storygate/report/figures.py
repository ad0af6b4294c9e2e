"""Numbers as they are printed."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from storygate.result import AxisResult

NONE = "–"
_MOST_DECIMALS = 12


@dataclass(frozen=True)
class Figures:
    base: str
    head: str
    delta: str
    drop: str
    margin: str
    limit: str


def _rounded(value: float, decimals: int) -> Decimal:
    return Decimal(repr(value)).quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)


def _agreeing(axis: AxisResult, base: float, delta: float) -> tuple[int, Decimal]:
    """The fewest decimals at which the drop, and base minus head too, stand on the verdict's side of the limit."""
    limit = Decimal(repr(axis.max_drop))
    for decimals in range(2, _MOST_DECIMALS + 1):
        drop = -_rounded(delta, decimals)
        by_hand = _rounded(base, decimals) - _rounded(axis.head, decimals)
        if (drop > limit) == (by_hand > limit) == axis.over_limit:
            return decimals, drop
    # Too fine for a float to tell, so round towards the exact answer.
    return _MOST_DECIMALS, limit + Decimal(10) ** -_MOST_DECIMALS if axis.over_limit else min(drop, limit)


def figures(axis: AxisResult) -> Figures:
    limit = exact(axis.max_drop)
    if axis.base is None or axis.delta is None:
        return Figures(NONE, mean(axis.head), NONE, NONE, NONE, limit)
    decimals, drop = _agreeing(axis, axis.base, axis.delta)
    sign = "−" if drop > 0 else "+" if drop < 0 else ""
    return Figures(
        base=f"{_rounded(axis.base, decimals):f}",
        head=f"{_rounded(axis.head, decimals):f}",
        delta=f"{sign}{abs(drop):f}",
        drop=f"{abs(drop):f}",
        # An interval that has any width is never printed as having none.
        margin=NONE if axis.margin is None else f"±{max(axis.margin, 0.01) if axis.margin else 0:.2f}",
        limit=limit,
    )


def exact(value: float) -> str:
    """A setting, as its author wrote it."""
    return f"{Decimal(repr(value)).normalize():f}"


def mean(value: float | None) -> str:
    return NONE if value is None else f"{_rounded(value, 2):f}"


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
    percent = round((head / base - 1) * 100)
    return f"{percent:+,}%".replace("-", "−") if percent else "0%"
