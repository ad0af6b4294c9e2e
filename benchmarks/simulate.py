"""How often the gate is right, and what it costs, on scores whose truth is known. No model is called.

python benchmarks/simulate.py [--trials N] [--plot FILE] [SCENARIO ...]
"""

import argparse
import csv
import random
from dataclasses import dataclass, field
from math import log
from pathlib import Path
from statistics import fmean

from storygate.decide.evidence import Evidence
from storygate.decide.planner import Job, first_wave, plan
from storygate.decide.policy import Limit
from storygate.decide.simulation import SimulatedGate
from storygate.decide.stopping import Spread, within_cases
from storygate.suite.config import Gate, Samples

MAX_DROP = Gate().max_drop
HANNA = Path(__file__).parent / "data" / "hanna-chatgpt.csv"


@dataclass
class Judged:
    """Four axes that wobble together around each case's level, and one that sits at 5. Only the first one falls."""

    noise: float = 0.5
    cases: int = 8
    drop: float = 0
    step: float = 1  # of the judge's scale; 0 is any fraction
    reached: int = 0  # cases that the edit reaches, when not all
    disasters: tuple[float, float] = (0, 0)  # for base and head: how often the last axis scores 1
    broken_cases: int = 0  # whose first axis scores 1 at head
    limits = (Limit(MAX_DROP),) * 5

    def draw(self, rng, case, head):
        level = 4.4 - 1.4 * case / (self.cases - 1) + rng.gauss(0, 0.7 * self.noise)
        scores = [min(5, max(1, rng.gauss(level, 0.7 * self.noise))) for _ in range(4)]
        if self.step:
            scores = [round(score / self.step) * self.step for score in scores]
        if head:
            fall = rng.random() < self.drop if self.step else self.drop
            scores[0] = 1 if case < self.broken_cases else max(1, scores[0] - fall)
        return [*scores, 1 if rng.random() < self.disasters[head] else 5]


@dataclass
class PassFail:
    rates: tuple[float, float]
    cases: int = 8
    limits = (Limit(None, pass_fail=True),)

    def draw(self, rng, case, head):
        return [5 if rng.random() < self.rates[head] else 1]


@dataclass
class Published:
    """Each output takes a real judge's scores of one story by that side's generator."""

    generators: tuple[str, str]
    cases: int = 8
    pools: list = field(init=False)
    limits = (Limit(MAX_DROP),) * 6

    def __post_init__(self):
        rows = list(csv.reader(HANNA.read_text().splitlines()))
        self.pools = [[list(map(float, row[1:])) for row in rows if row[0] == name] for name in self.generators]

    def draw(self, rng, case, head):
        return rng.choice(self.pools[head])


SCENARIOS = {
    "quiet, no change": Judged(0.3),
    "quiet, 0.6 drop": Judged(0.3, drop=0.6),
    "noisy, no change": Judged(),
    "noisy, 0.6 drop": Judged(drop=0.6),
    "very noisy, no change": Judged(0.8),
    "very noisy, 0.6 drop": Judged(0.8, drop=0.6),
    "fractional, no change": Judged(step=0),
    "fractional, 0.6 drop": Judged(step=0, drop=0.6),
    "half points, no change": Judged(step=0.5),
    "half points, 0.6 drop": Judged(step=0.5, drop=0.6),
    "1 of 8 reached, no change": Judged(reached=1),
    "1 of 8 reached, 0.6 drop": Judged(reached=1, drop=0.6),
    "2 of 8 reached, no change": Judged(reached=2),
    "2 of 8 reached, 0.6 drop": Judged(reached=2, drop=0.6),
    "3 cases, no change": Judged(0.3, cases=3),
    "3 cases, 0.6 drop": Judged(0.3, cases=3, drop=0.6),
    "20 cases, no change": Judged(cases=20),
    "20 cases, 0.6 drop": Judged(cases=20, drop=0.6),
    "100 cases, no change": Judged(cases=100),
    "100 cases, 0.6 drop": Judged(cases=100, drop=0.6),
    "4% disasters, no change": Judged(0.3, disasters=(0.04, 0.04)),
    "15% new disasters, 0.6 drop": Judged(0.3, disasters=(0, 0.15)),
    "one case broken, 0.42 drop": Judged(0.3, broken_cases=1),
    "HANNA, GPT-2 unchanged": Published(("GPT-2", "GPT-2")),
    "HANNA, GPT-2 to HINT": Published(("GPT-2", "HINT")),
    "pass rate 70%, no change": PassFail((0.7, 0.7)),
    "pass rate 70% to 50%": PassFail((0.7, 0.5)),
    "pass rate 70% to 45%": PassFail((0.7, 0.45)),
    "pass rate 70% to 40%": PassFail((0.7, 0.4)),
    "pass rate 70%, 20 cases, no change": PassFail((0.7, 0.7), cases=20),
    "pass rate 90%, 100 cases, no change": PassFail((0.9, 0.9), cases=100),
    "pass rate 90% to 80%, 100 cases": PassFail((0.9, 0.8), cases=100),
}


def ladder(ledger, policy):
    """A textbook rival: the same odds, looked at after 2, 3, 5, 8 and 12 samples, with one noise figure a side."""

    def evidence(axis):
        sides = [cell.base for cell in axis.cells], [cell.head for cell in axis.cells]
        variance = sum((within_cases(side) + Spread(0.5, 2)).variance / len(side[0]) / len(side) for side in sides)
        return 2 * axis.max_drop * (axis.drop - axis.max_drop) / variance

    if jobs := first_wave(ledger, policy):
        return jobs
    gated = Evidence(ledger, policy).gated_series()
    strongest, count = max(map(evidence, gated)), len(gated[0].cells[0].head)
    if count >= policy.most or not -log(20) < strongest < log(300):
        return []
    step = next(step for step in (2, 3, 5, 8, policy.most) if step > count)
    return [Job(variant, case, step) for variant in policy.variants for case in policy.cases]


# name: (the `gate.samples` setting, the planner, whether base is stored)
DESIGNS = {
    "One sample": (Samples(min=1, max=1), plan, False),
    "Eight repeats": (Samples(min=8, max=8), plan, False),
    "Fixed ladder": (Samples(), ladder, False),
    "storygate": (Samples(), plan, False),
    "storygate, base stored": (Samples(), plan, True),
}


def measure(scenario, design, trials):
    """The share of runs blocked, and the mean outputs and waves of a run."""
    samples, planner, warm = DESIGNS[design]
    gate = SimulatedGate(scenario.limits, scenario.cases, *samples.bounds(scenario.cases), planner)
    rng = random.Random(0)
    sides = [lambda case, head=head: scenario.draw(rng, case, head) for head in (False, True)]
    reached = getattr(scenario, "reached", 0)
    runs = (gate.run(*sides, warm=warm, reached=rng.sample(range(scenario.cases), reached)) for _ in range(trials))
    return tuple(map(fmean, zip(*((run.blocked, run.outputs, run.waves) for run in runs), strict=True)))


def print_table(names, trials):
    print("Each cell: blocked, outputs, waves.\n")
    print("| Scenario | " + " | ".join(DESIGNS) + " |\n|" + "---|" * (len(DESIGNS) + 1))
    for name in names:
        cells = ["{:.1%}, {:.0f}, {:.1f}".format(*measure(SCENARIOS[name], design, trials)) for design in DESIGNS]
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)


def plot(path, trials):
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    styles = {
        "One sample": {"color": "#d55e00", "linestyle": ":"},
        "Eight repeats": {"color": "#666666", "linestyle": "--"},
        "storygate": {"color": "#0072b2", "marker": "o", "markersize": 4},
        "storygate, base stored": {"color": "#009e73", "marker": "s", "markersize": 4},
    }
    drops = [step / 10 for step in range(9)]
    figure = Figure(figsize=(10, 4), layout="constrained")
    chance, cost = figure.subplots(1, 2)
    for design, style in styles.items():
        blocked, outputs, _ = zip(*(measure(Judged(drop=drop), design, trials) for drop in drops), strict=True)
        chance.plot(drops, blocked, label=design, **style)
        cost.plot(drops, outputs, **style)
    chance.set(title="Chance of blocking", ylim=(-0.02, 1.02))
    chance.yaxis.set_major_formatter(PercentFormatter(1))
    cost.set(title="Outputs bought by one pull request", ylim=(0, 150))
    for panel in (chance, cost):
        panel.set_xlabel("True drop on one axis, in points")
        panel.axvline(MAX_DROP, color="#bbbbbb", linewidth=1, zorder=0)
        panel.text(MAX_DROP - 0.01, 0.97, "max_drop", ha="right", va="top", transform=panel.get_xaxis_transform())
        panel.spines[["top", "right"]].set_visible(False)
    chance.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="SCENARIO", help="run the scenarios whose names hold this text")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the plot instead of printing the table")
    options = parser.parse_args()
    names = [name for name in SCENARIOS if any(word in name for word in options.words or [""])]
    if not names:
        parser.error("no scenario matches. They are: " + "; ".join(SCENARIOS))
    if options.plot:
        plot(options.plot, options.trials)
    else:
        print_table(names, options.trials)


if __name__ == "__main__":
    main()
