"""How often blame names the right edits, and what it costs, on scores whose truth is known. No model is called.

python -m benchmarks.simulate_blame [--trials N] [SCENARIO ...]
"""

import argparse
import random
from collections import Counter
from dataclasses import dataclass, replace
from statistics import fmean

from benchmarks.simulate import Judged
from storygate.decide.blame import Confirm, Name, Search, find_focus, variant_of
from storygate.decide.evidence import Evidence
from storygate.decide.ledger import Ledger
from storygate.decide.simulation import SimulatedGate, draw_jobs


@dataclass
class Change:
    noise: float
    drop: float  # by each cause
    edits: int = 8
    causes: int = 1
    cases: int = 8


SCENARIOS = {
    "quiet, 0.6 drop": Change(0.3, 0.6),
    "noisy, 0.6 drop": Change(0.5, 0.6),
    "noisy, 1.0 drop": Change(0.5, 1),
    "noisy, 1.0 drop, 3 edits": Change(0.5, 1, edits=3),
    "noisy, 1.0 drop, 24 edits": Change(0.5, 1, edits=24),
    "noisy, 1.0 drop, 40 cases": Change(0.5, 1, cases=40),
    "noisy, two causes of 1.0": Change(0.5, 1, causes=2),
    "noisy, two causes of 0.6": Change(0.5, 0.6, causes=2),
}


def trial(change, seed):
    """None when the gate didn't block. Otherwise the outcome, and the outputs that blame bought."""
    rng, suite = random.Random(seed), Judged(change.noise, change.cases)
    causes = frozenset(rng.sample(range(change.edits), change.causes))
    gate = SimulatedGate(suite.limits, suite.cases, 1 if suite.cases >= 16 else 2, 12)
    ledger, policy = Ledger(), gate.policy

    def drawing(reverted):
        def draw(case):
            first, *others = suite.draw(rng, case, head=False)
            return [max(1, first - sum(rng.random() < change.drop for _ in causes - reverted)), *others]

        return draw

    def fallen(policy):
        series = Evidence(ledger, policy).gated_series()
        return [axis for axis, one in zip(policy.limits, series, strict=True) if one.over]

    draws = {"base": drawing(causes), "head": drawing(frozenset())}
    gate.sample(ledger, policy, draws)
    if not (axes := fallen(policy)):
        return None
    search = Search(ledger, policy, focus=find_focus(ledger, policy, axes), edits=change.edits)
    outputs = 0
    while (move := search.next_move()) and not isinstance(move, Name):
        variant = variant_of(move.reverted)
        draws[variant] = drawing(move.reverted)
        if isinstance(move, Confirm):
            fixed = replace(policy, head=variant)
            outputs += gate.sample(ledger, fixed, draws)[0]
            search.gated(move.reverted, passes=not fallen(fixed))
        else:
            outputs += draw_jobs(ledger, policy, move.jobs, draws)
    return "unsure" if move is None else "right" if move.reverted == causes else "wrong", outputs


def measure(change, trials):
    """The shares of blocked runs that were right and wrong, and the mean of their outputs."""
    runs = [run for seed in range(trials) if (run := trial(change, seed))]
    outcomes = Counter(outcome for outcome, _ in runs)
    return outcomes["right"] / len(runs), outcomes["wrong"] / len(runs), fmean(outputs for _, outputs in runs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("scenarios", nargs="*", default=SCENARIOS)
    arguments = parser.parse_args()
    print("| Change | Right | Wrong | Outputs |\n|---|--:|--:|--:|")
    for name in arguments.scenarios:
        right, wrong, outputs = measure(SCENARIOS[name], arguments.trials)
        print(f"| {name} | {right:.1%} | {wrong:.1%} | {outputs:.0f} |", flush=True)
