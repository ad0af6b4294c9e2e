"""What the planner asks for, given a ledger."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.decide.evidence import Evidence
from storygate.decide.ledger import Ledger, Observation
from storygate.decide.planner import Job, first_wave, is_unfinished, plan
from storygate.decide.policy import Limit, Policy

CASES = list("abcdefgh")
POLICY = Policy(limits={"calm": Limit(0.3)}, cases=CASES, least=2, most=12)


def ledger_of(base, head, cases=CASES):
    """Each side is a list of what each of a case's samples shows: a score of calm, or an observation's fields."""
    ledger = Ledger()
    for variant, samples in (("base", base), ("head", head)):
        for case in cases:
            add(ledger, variant, case, samples)
    return ledger


def add(ledger, variant, case, samples):
    start = ledger.count(variant, case) + len(ledger.failed(variant, case))
    for number, sample in enumerate(samples, start):
        fields = {"scores": {"calm": 4}} | sample if isinstance(sample, dict) else {"scores": {"calm": sample}}
        ledger.add(Observation(variant=variant, case=case, number=number, **fields))


def test_the_first_wave_is_the_minimum_of_both_sides():
    assert set(plan(Ledger(), POLICY)) == {Job(side, case, 2) for side in ("base", "head") for case in CASES}


def test_a_stored_base_is_not_asked_for():
    assert {job.variant for job in plan(ledger_of([4] * 6, []), POLICY)} == {"head"}


def test_a_rerun_comes_on_top():
    assert {job.count for job in first_wave(ledger_of([4] * 3, [4] * 3), POLICY, on_top=True)} == {5}


@pytest.mark.parametrize("head", [4, 2])
def test_a_clear_result_ends_the_run(head):
    assert plan(ledger_of([4, 4], [head, head]), POLICY) == []


def test_one_reached_case_gets_the_samples_of_the_whole_suite():
    policy = replace(POLICY, cases=["a"], unreached=CASES[1:])
    assert plan(Ledger(), policy) == [Job("base", "a", 16), Job("head", "a", 16)]
    assert policy.cap(1) == 96


def test_cases_whose_samples_are_alike_are_in_no_mean():
    alike = [{"origin": "one"}, {"origin": "two"}]
    ledger = ledger_of(alike, alike, CASES[1:])
    add(ledger, "base", "a", [5, 5])
    add(ledger, "head", "a", [3, 3])
    [series] = Evidence(ledger, POLICY).gated_series()
    assert series.drop == 2
    [series] = Evidence(ledger, replace(POLICY, surely_reached=CASES)).gated_series()
    assert series.drop == 0.25


def test_a_case_that_is_alike_so_far_is_set_beside_all_that_base_has():
    ledger = ledger_of([{"origin": str(number)} for number in range(5)], [{"origin": "0"}, {"origin": "1"}])
    assert set(plan(ledger, POLICY)) == {Job("head", case, 5) for case in CASES}


def test_base_gets_every_chance_before_a_floor_blocks():
    policy, ledger = replace(POLICY, limits={"calm": Limit(0.3, floor=3)}), ledger_of([4, 4], [4, 4])
    add(ledger, "head", "c", [{"scores": {"calm": 2}, "under_floor": frozenset(["calm"])}])
    assert plan(ledger, policy) == [Job("base", "c", 12)]


@pytest.mark.parametrize(("low_at_base", "tripped"), [(0, ["a"]), (1, ["a"]), (9, [])])
def test_base_excuses_a_floor_only_at_a_like_rate(low_at_base, tripped):
    low = {"scores": {"calm": 1}, "under_floor": frozenset(["calm"])}
    ledger = ledger_of([low] * low_at_base + [4] * (12 - low_at_base), [low] * 10 + [4] * 2, ["a"])
    assert Evidence(ledger, replace(POLICY, cases=["a"])).floor_cases("calm", Limit(0.3, floor=3)) == tripped


def test_cut_offs_trip_only_when_they_lean_to_head():
    cut = {"cut_off": True}
    assert Evidence(ledger_of([4, 4], [cut, cut]), POLICY).cut_offs_lean_to_head()
    assert not Evidence(ledger_of([cut, 4], [cut, 4]), POLICY).cut_offs_lean_to_head()


def test_an_axis_that_a_block_cut_short_is_unfinished():
    def both(calm, wit):
        return {"scores": {"calm": calm, "wit": wit}}

    policy = replace(POLICY, limits={"calm": Limit(0.3), "wit": Limit(0.3)})
    ledger = ledger_of([both(5, 3), both(5, 5)], [both(1, 3), both(1, 4.5)])
    assert plan(ledger, policy) == []
    assert [is_unfinished(ledger, policy, axis) for axis in ("calm", "wit")] == [False, True]


@pytest.mark.parametrize(("cases", "points"), [(1, 15), (8, 15), (32, 7.5), (72, 5), (5000, 5)])
def test_the_default_pass_fail_limit_narrows_with_the_cases(cases, points):
    assert Limit(None, pass_fail=True).for_cases(cases) == pytest.approx(points * 0.04)


@given(st.integers(1, 5), st.integers(1, 3), st.integers(0, 5), st.randoms(use_true_random=False))
def test_every_run_ends_within_its_cap(cases, least, more, chance):
    policy = Policy(limits={"calm": Limit(0.3, floor=2)}, cases=CASES[:cases], least=least, most=least + more)
    ledger = Ledger()
    while jobs := plan(ledger, policy):
        for job in jobs:
            assert ledger.count(job.variant, job.case) < job.count <= policy.most
            scores = [chance.choice([1, 3, 4, 5]) for _ in range(job.count - ledger.count(job.variant, job.case))]
            samples = [
                {"scores": {"calm": score}, "under_floor": frozenset(["calm"] * (score < 2))} for score in scores
            ]
            add(ledger, job.variant, job.case, samples)
    assert all(ledger.count(variant, case) >= least for variant in policy.variants for case in policy.cases)


def test_a_few_cut_offs_in_a_first_wave_buy_samples_and_do_not_block():
    ledger = ledger_of([4] * 10, [4])
    for case in CASES:
        add(ledger, "head", case, [{"cut_off": case in "abc"}])
    assert not Evidence(ledger, POLICY).cut_offs_lean_to_head()
    assert set(plan(ledger, POLICY)) == {Job("head", case, 4) for case in CASES}


@pytest.mark.parametrize(("at_base", "at_head", "withheld"), [(5, 12, False), (0, 7, True), (5, 18, True)])
def test_failures_withhold_a_pass_only_beyond_what_base_explains(at_base, at_head, withheld):
    ledger = ledger_of([3.77] * 12, [3.61] * 12)
    add(ledger, "base", "a", [{"failure": "refused"}] * at_base)
    add(ledger, "head", "a", [{"failure": "refused"}] * at_head)
    assert Evidence(ledger, POLICY).failures_hide_a_drop() == withheld
