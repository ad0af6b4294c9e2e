"""The search for a cause, on drawn scores."""

import pytest

from benchmarks.simulate_blame import SCENARIOS, measure
from storygate.decide.blame import Confirm, Name, Search, find_focus, variant_of
from storygate.decide.ledger import Ledger
from storygate.decide.policy import Limit
from storygate.decide.simulation import SimulatedGate, draw_jobs


def named(falls, edits=6, cannot_run=lambda reverted: False):
    """What the search names, when `falls(kept edits)` gives each axis's exact fall."""
    everything = frozenset(range(edits))
    gate = SimulatedGate([Limit(0.3)] * len(falls(everything)), 8, 2, 12)
    ledger, policy = Ledger(), gate.policy

    def drawing(reverted):
        return lambda case: [5 - fall for fall in falls(everything - reverted)]

    draws = {"base": drawing(everything), "head": drawing(frozenset())}
    gate.sample(ledger, policy, draws)
    search = Search(ledger, policy, focus=find_focus(ledger, policy, list(policy.limits)), edits=edits)
    while (move := search.next_move()) and not isinstance(move, Name):
        draws[variant_of(move.reverted)] = drawing(move.reverted)
        if cannot_run(move.reverted):
            search.cannot_run(move.reverted)
        elif isinstance(move, Confirm):
            search.gated(move.reverted, passes=max(falls(everything - move.reverted)) <= 0.3)
        else:
            draw_jobs(ledger, policy, move.jobs, draws)
    return move and set(move.reverted)


@pytest.mark.parametrize("cause", range(6))
def test_one_cause_is_found_wherever_it_is(cause):
    assert named(lambda kept: [2 * (cause in kept)]) == {cause}


@pytest.mark.parametrize(
    "falls",
    [
        lambda kept: [(1 in kept) + (4 in kept)],
        lambda kept: [2 * (1 in kept or 4 in kept)],
        lambda kept: [2 * (1 in kept) + 0.5 * (4 in kept)],
        lambda kept: [2 * (1 in kept), 1 * (4 in kept)],
    ],
    ids=["adding up", "either is enough", "unequal", "an axis each"],
)
def test_two_causes_are_both_named(falls):
    assert named(falls) == {1, 4}


def test_edits_that_harm_only_together_name_no_bystander():
    assert set() < named(lambda kept: [2 * (1 in kept and 4 in kept)]) <= {1, 4}


def test_a_fall_that_is_spread_over_many_edits_names_none():
    assert named(lambda kept: [0.4 * len(kept)]) is None


def test_a_cause_whose_revert_cannot_run_is_not_named():
    assert named(lambda kept: [2 * (3 in kept)], cannot_run=lambda reverted: 3 in reverted) is None


def test_a_noisy_judge_gets_the_right_edit_for_few_outputs():
    right, wrong, outputs = measure(SCENARIOS["noisy, 0.6 drop"], 40)
    assert (right >= 0.88, wrong, outputs <= 80) == (True, 0, True)
