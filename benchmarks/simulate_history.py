"""How often `storygate history` raises an alarm, and what it costs, on scores whose truth is known.

python -m benchmarks.simulate_history [--trials N] [SCENARIO ...]
"""

import argparse
import functools
import itertools
import random
from dataclasses import dataclass, replace
from statistics import fmean

from benchmarks.simulate import Judged, PassFail, Published
from storygate.decide.drift import HistoryPlanner, cap_for_a_fall, drift_policies
from storygate.decide.evidence import Evidence
from storygate.decide.ledger import Ledger
from storygate.decide.simulation import SimulatedGate, draw_jobs
from storygate.suite.config import Samples

COMMITS = 10


def steady(scenario):
    return [scenario] * COMMITS


# One scenario of simulate.py for each commit, oldest first. Each is drawn as head.
SCENARIOS = {
    "steady, quiet": steady(Judged(0.3)),
    "steady, noisy": steady(Judged()),
    "steady, very noisy": steady(Judged(0.8)),
    "steady, 3 cases": steady(Judged(0.3, cases=3)),
    "steady, 20 cases": steady(Judged(cases=20)),
    "steady, 4% disasters": steady(Judged(0.3, disasters=(0.04, 0.04))),
    "steady, HANNA": steady(Published(("GPT-2", "GPT-2"))),
    "steady, pass rate 70%": steady(PassFail((0.7, 0.7))),
    "five falls of 0.2, noisy": [Judged(drop=0.2 * (commit // 2 + commit % 2)) for commit in range(COMMITS)],
    "nine falls that add up to 0.6, noisy": [Judged(drop=0.6 * commit / 9) for commit in range(COMMITS)],
    "one fall of 0.6, noisy": [Judged(drop=0.6 * (commit > 4)) for commit in range(COMMITS)],
}


@dataclass
class Run:
    drifted: bool
    marked: list[str]  # the commits that the gate would have blocked
    outputs: int


def simulate(commits, rng):
    cases, (least, most) = commits[0].cases, Samples().bounds(commits[0].cases)
    planner = HistoryPlanner(cap_for_a_fall(most, is_configured=False))
    gate = SimulatedGate(commits[0].limits, cases, least, most)
    draws = {str(number): functools.partial(commit.draw, rng, head=True) for number, commit in enumerate(commits)}
    steps = [replace(gate.policy, base=older, head=newer) for older, newer in itertools.pairwise(draws)]
    ends = replace(gate.policy, base=steps[0].base, head=steps[-1].head)
    ledger, outputs = Ledger(), 0
    while policy := planner.next_unsettled(ledger, [*drift_policies(ends), *steps]):
        while jobs := planner(ledger, policy):
            outputs += draw_jobs(ledger, gate.policy, jobs, draws)

    def fell(policy):
        return any(series.over for series in Evidence(ledger, policy).gated_series())

    return Run(fell(ends), [step.head for step in steps if fell(step)], outputs)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="SCENARIO", help="run the scenarios whose names hold this text")
    parser.add_argument("--trials", type=int, default=200)
    options = parser.parse_args()
    print("| Ten commits | Drift | Some commit marked | Outputs |\n|---|---|---|---|")
    for name, commits in SCENARIOS.items():
        if any(word in name for word in options.words or [""]):
            rng = random.Random(0)
            runs = [simulate(commits, rng) for _ in range(options.trials)]
            drifted, marked = fmean(run.drifted for run in runs), fmean(bool(run.marked) for run in runs)
            print(f"| {name} | {drifted:.1%} | {marked:.1%} | {fmean(run.outputs for run in runs):.0f} |", flush=True)


if __name__ == "__main__":
    main()
