from dataclasses import replace

import pytest

from storygate.decide.drift import HistoryPlanner, drift_policies
from storygate.decide.ledger import Ledger
from storygate.decide.planner import Job, plan
from storygate.decide.policy import Limit
from storygate.decide.simulation import SimulatedGate, draw_jobs

POLICY = SimulatedGate([Limit(0.3), Limit(0.3)], cases=8, least=2, most=12).policy


def sampled(planner, policies, **scores):
    """The ledger once every comparison is settled, where each variant always gets its `scores`."""
    ledger, draws = Ledger(), {variant: lambda case, fixed=fixed: fixed for variant, fixed in scores.items()}
    for policy in policies:
        while jobs := planner(ledger, policy):
            draw_jobs(ledger, POLICY, jobs, draws)
    return ledger


@pytest.mark.parametrize(("head", "most", "samples"), [(5, 24, 2), (3, 24, 6), (3, 4, 4)])
def test_only_a_fall_gets_a_second_look_and_never_past_the_cap(head, most, samples):
    scores = {"base": [5, 5], "head": [head, 5]}
    assert sampled(plan, [POLICY], **scores).count("head", "0") == 2
    assert sampled(HistoryPlanner(most), [POLICY], **scores).count("head", "0") == samples


def test_one_axis_that_has_clearly_drifted_does_not_end_the_sampling_of_another():
    planner, scores = HistoryPlanner(24), {"base": [5, 5], "head": [1, 4.69]}
    together = sampled(planner, [POLICY], **scores)
    assert planner.next_unsettled(together, drift_policies(POLICY)).limits.keys() == {"1"}
    assert planner.next_unsettled(sampled(planner, drift_policies(POLICY), **scores), drift_policies(POLICY)) is None


def test_an_unreached_case_gets_the_same_samples_at_both_commits():
    policy = replace(POLICY, cases=POLICY.cases[1:], unreached=["0"])
    ledger = sampled(plan, [policy], base=[5, 5], head=[5, 5])
    draw_jobs(
        ledger, POLICY, [Job("base", "0", 7), Job("head", "0", 2)], dict.fromkeys(POLICY.variants, lambda _: [5, 5])
    )
    assert HistoryPlanner(24)(ledger, policy) == [Job("head", "0", 7)]
