"""The rule, and failures that lean to head."""

from hypothesis import given
from hypothesis import strategies as st

from storygate.decide.failures import Attempts, could_hide_a_drop, lean_to_head
from storygate.decide.rule import mean_of_cases, over_limit
from storygate.decide.stopping import Cell, Series

TENTHS = st.lists(st.integers(20, 50), min_size=1, max_size=5)


@given(st.lists(TENTHS, min_size=1, max_size=10), st.integers(0, 10), st.integers(0, 10))
def test_only_a_drop_past_the_limit_is_over_it(cases, drop, limit):
    base, head = (mean_of_cases([(score - by) / 10 for score in case] for case in cases) for by in (0, drop))
    assert over_limit(base, head, limit / 10) == (drop > limit)


@given(TENTHS, TENTHS, st.integers(1, 5))
def test_a_case_weighs_the_same_however_many_samples_it_has(first, second, repeats):
    assert mean_of_cases([first * repeats, second]) == mean_of_cases([first, second])


@given(st.integers(0, 50), st.integers(1, 200))
def test_failures_that_are_even_or_lean_to_base_are_no_sign(failed, scored):
    gated = [Series([Cell([4], [4])], 0.3)]
    for head in (Attempts(failed, scored), Attempts(0, scored)):
        assert not lean_to_head(Attempts(failed, scored), head)
        assert not could_hide_a_drop(Attempts(failed, scored), head, gated, at_cap=False)


def test_a_few_failures_matter_only_where_they_could_flip_the_verdict():
    gated = [Series([Cell([4], [4])], 0.3)]
    assert could_hide_a_drop(Attempts(0, 16), Attempts(3, 16), gated, at_cap=True)
    assert not could_hide_a_drop(Attempts(0, 96), Attempts(3, 96), gated, at_cap=True)
    assert lean_to_head(Attempts(0, 96), Attempts(8, 96))
