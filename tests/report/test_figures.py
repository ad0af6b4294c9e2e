from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from storygate.report.figures import figures, percent
from tests.report import results


def pass_rates(base, head, max_drop):
    """An axis from the exact share of outputs that pass on each side."""
    base, head = 1 + 4 * Fraction(base), 1 + 4 * Fraction(head)
    over = base - head > Fraction(repr(max_drop))
    fields = {"kind": "checks", "delta": float(head - base), "max_drop": max_drop, "over_limit": over}
    return results.axis("right", float(base), float(head), **fields)


def number(figure):
    return Decimal(figure.replace("−", "-").split()[0].removesuffix("%"))


@pytest.mark.parametrize(
    ("head", "max_drop", "row"),
    [
        ("93/100", 0.2, ("93%", "−7 points", "5 points")),
        ("99/100", 0.2, ("99%", "−1 point", "5 points")),
        ("7/8", 0.6, ("87.5%", "−12.5 points", "15 points")),
        ("999/1000", 0.2, ("99.9%", "−0.1 points", "5 points")),
        ("1", 0.3794733192202055, ("100%", "0 points", "9.5 points")),
    ],
)
def test_a_checks_axis_is_shown_as_a_pass_rate(head, max_drop, row):
    shown = figures(pass_rates(1, head, max_drop))
    assert (shown.base, (shown.head, shown.delta, shown.limit)) == ("100%", row)


@given(
    st.integers(2, 5000), st.integers(-1, 1), st.sampled_from([0, 0.2, 0.6, 0.125, 0.3794733192202055]), st.booleans()
)
@example(10_000, 1, 0.3794733192202055, False)
@example(60, 0, 0.6, True)
def test_printed_rates_agree_with_the_verdict(outputs, steps, max_drop, base_fails_one):
    base = 1 - Fraction(base_fails_one, outputs)
    fallen = max(0, int(outputs * Fraction(repr(max_drop)) / 4) + steps)
    axis = pass_rates(base, base - Fraction(fallen, outputs), max_drop)
    shown = figures(axis)
    assert (-number(shown.delta) > number(shown.limit)) == axis.over_limit
    assert (number(shown.base) - number(shown.head) > number(shown.limit)) == axis.over_limit


def test_only_all_and_none_are_printed_as_100_and_0():
    assert [percent(score) for score in (5, 4.9996, 1.0004, 1)] == ["100%", "99.99%", "0.01%", "0%"]
