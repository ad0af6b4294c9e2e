import random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.simulate import SCENARIOS, Judged, measure
from storygate.decide.simulation import SimulatedGate
from storygate.decide.stopping import Cell, Series, assess, baseline_target, next_wave


def steady(base, head, counts=(2, 2), cases=8, max_drop=0.3, **options):
    return Series([Cell([base] * counts[0], [head] * counts[1])] * cases, max_drop, **options)


def doubtful(base_samples=2):
    return Series([Cell([3, 5] * (base_samples // 2), [3, 4.5])] * 8, 0.3)


@pytest.mark.parametrize("counts", [(2, 2), (12, 2)])
@pytest.mark.parametrize("head", [4, 2, 5])
def test_steady_scores_settle_at_the_minimum(head, counts):
    series = steady(4, head, counts)
    assert assess(series).settled
    assert assess(series).margin > 0
    assert next_wave([series], 12) is None


def test_steady_passes_and_large_suites_settle_at_the_minimum():
    assert next_wave([steady(5, 5, max_drop=0.6, pass_fail=True)], 12) is None
    assert next_wave([steady(5, 1, max_drop=0.6, pass_fail=True)], 12) is None
    assert next_wave([steady(4, 4, (1, 1), cases=16)], 12) is None


def test_a_limit_of_zero_settles_on_steady_scores():
    assert next_wave([steady(5, 5, max_drop=0)], 12) is None
    assert next_wave([steady(5, 4, max_drop=0)], 12) is None


def test_a_drop_at_the_limit_is_a_close_call_even_at_the_cap():
    series = steady(4, 3.7, (12, 12))
    assert not series.over
    assert not assess(series).settled
    assert next_wave([series], 12) is None


def test_one_clear_regression_ends_the_run_but_one_clear_pass_does_not():
    assert next_wave([doubtful(), steady(4, 2)], 12) is None
    assert next_wave([doubtful(), steady(4, 4)], 12)


def test_an_ample_base_is_not_bought_again():
    assert {(base, head > 2) for base, head in next_wave([doubtful(10)], 12)} == {(10, True)}


def test_shared_samples_add_no_noise_and_buy_nothing():
    shared = Series([Cell([1, 5], [1, 5])] * 2, 0.3, shared=True)
    assert assess(shared).margin == 0
    assert next_wave([shared], 12) is None


def test_a_small_suite_looks_for_rare_disasters_before_it_passes():
    assert next_wave([steady(4, 4, cases=4)], 12) == [(2, 4)] * 4
    assert next_wave([steady(4, 4, (2, 4), cases=4)], 12) is None


def test_a_calm_base_does_not_vouch_for_an_erratic_head():
    cells = [Cell([5] * 12, [5, 5])] * 7 + [Cell([5] * 12, [5, 1])]
    assert not assess(Series(cells, 0.3)).settled


def test_lone_samples_that_scatter_are_not_taken_as_exact():
    cells = [Cell([5], [1])] * 5 + [Cell([1], [5])] * 2 + [Cell([5], [5])] * 9
    assert not assess(Series(cells, 0.3)).settled


def test_more_base_is_stored_for_a_noisier_axis():
    assert 2 <= baseline_target([[4, 4]] * 8, 0.3, pass_fail=False) <= 3
    assert baseline_target([[3, 5]] * 8, 0.3, pass_fail=False) > 12
    assert baseline_target([[3], [4]] * 500, 0.3, pass_fail=False) == 1


SCORES = st.lists(st.sampled_from([1, 2, 3, 3.5, 4, 5]), min_size=1, max_size=6)
CELLS = st.builds(Cell, SCORES, SCORES)


@given(st.lists(CELLS, min_size=1, max_size=6), st.sampled_from([0, 0.3, 1, 10]), st.integers(1, 12), st.booleans())
def test_a_plan_adds_samples_within_the_cap(cells, max_drop, most, pass_fail):
    series = Series(cells, max_drop, pass_fail)
    assert assess(series).margin > 0
    bought = [len(side) for cell in cells for side in (cell.base, cell.head)]
    if (plan := next_wave([series], most)) is None:
        assert assess(series).settled or min(bought) >= most
    else:
        assert max(map(max, plan)) <= most
        grown = [
            cell
            for cell, (base, head) in zip(cells, plan, strict=True)
            if base > len(cell.base) or head > len(cell.head)
        ]
        assert grown


@pytest.mark.parametrize("samples", [1, 2, 6])
def test_the_interval_holds_the_truth_95_times_in_100(samples):
    suite, rng = Judged(), random.Random(0)
    gate = SimulatedGate(suite.limits, suite.cases, samples, samples)
    runs = [gate.run(*[lambda case: suite.draw(rng, case, False)] * 2) for _ in range(500)]
    held = fmean(abs(axis.drop) <= assess(axis).margin for run in runs for axis in run.series[:4])
    assert 0.93 <= held <= 0.99


@pytest.mark.parametrize(
    ("scenario", "blocked", "cold_outputs", "warm_outputs"),
    [
        ("quiet, no change", 0, 48, 24),
        ("noisy, no change", 0, 80, 36),
        ("noisy, 0.6 drop", 1, 88, 44),
        ("pass rate 70%, 20 cases, no change", 0, 220, 90),
        ("1 of 8 reached, no change", 0, 88, 56),
        ("1 of 8 reached, 0.6 drop", 1, 100, 64),
    ],
)
def test_the_verdict_is_right_for_few_outputs(scenario, blocked, cold_outputs, warm_outputs):
    for design, most_outputs in (("storygate", cold_outputs), ("storygate, base stored", warm_outputs)):
        share, outputs, waves = measure(SCENARIOS[scenario], design, 300)
        assert share == pytest.approx(blocked, abs=0.025)
        assert outputs <= most_outputs
        assert waves <= 3
