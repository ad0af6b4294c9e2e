"""What a run would take, for --dry-run."""

import math

from storygate.decide.ledger import ALL_CASES, Ledger
from storygate.decide.planner import first_wave
from storygate.engine.comparison import Comparison
from storygate.engine.survey import Survey
from storygate.gateway.budget import cost_of, token_limit
from storygate.suite.config import Model

_OUTPUT_TOKENS = 1000
_JUDGE_PROMPT_TOKENS = 200
_TOKENS_PER_QUESTION = 60

Counts = dict[tuple[Survey, str], int]  # of samples, by variant and case


def estimate(comparison: Comparison) -> str:
    sets = len(comparison.surveys) if comparison.config.variety_pass and len(comparison.cases) > 1 else 0
    told = estimate_for(comparison, *_sample_counts(comparison), sets=sets)
    if comparison.has_baseline and comparison.change.is_found and comparison.config.gate.blame:
        return f"{told}\nIf a change of several edits is blocked, the search for its cause takes more."
    return told


def estimate_for(comparison: Comparison, least: Counts, most: Counts, *, sets: int) -> str:
    """`sets` counts the readings of variety."""
    each = {sample: _one_sample(comparison, *sample) for sample in least}
    outputs = [sum(counts.values()) for counts in (least, most)]
    calls = [sets + sum(count * each[sample][0] for sample, count in counts.items()) for counts in (least, most)]
    costs = [sum(count * each[sample][1] for sample, count in counts.items()) for counts in (least, most)]
    money = "unknown" if math.isnan(costs[0]) else f"about ${costs[0]:.2f} to ${costs[1]:.2f}"
    cases = len(comparison.ruler.pairings)
    lines = [
        f"{cases} cases: {outputs[0]} to {outputs[1]} outputs, {calls[0]} to {calls[1]} model calls.",
        f"Cost: {money}, with an empty store and outputs of up to {_OUTPUT_TOKENS:,} tokens.",
    ]
    if not all(survey.is_whole for survey, _ in least):
        lines.append("This counts the calls that could be foreseen without a model. A tool loop makes more.")
    return "\n".join(lines)


def _sample_counts(comparison: Comparison) -> tuple[Counts, Counts]:
    """The fewest and the most samples to pay for, by side and case."""
    policy = comparison.policy()
    differs = comparison.has_baseline and comparison.change.is_found
    head = comparison.surveys["head"]
    sides = list(comparison.surveys.values()) if differs else [head]
    first = {job.case: job.count for job in first_wave(Ledger(), policy) if job.case != ALL_CASES}
    least = {(side, case): count for case, count in first.items() for side in sides}
    most = dict.fromkeys(least, policy.cap(len(policy.cases))) if differs else dict(least)
    ungated = {(head, pairing.case.id): policy.least for pairing in comparison.ruler.pairings if pairing.ungated}
    return least | ungated, most | ungated


def _one_sample(comparison: Comparison, survey: Survey, case: str) -> tuple[int, float]:
    """Its calls and its cost, which is NaN when a price is unknown."""

    def cost(model: Model, read: int, written: int) -> float:
        price = comparison.gateway.caller.price(model)
        return cost_of(price, read, written) if price else math.nan

    glimpse = survey.first_glimpse(case)
    costs, length = [], _OUTPUT_TOKENS
    for model, prompt in glimpse.calls if glimpse else []:
        length = min(token_limit(model) or _OUTPUT_TOKENS, _OUTPUT_TOKENS)
        costs.append(cost(model, prompt, length))
    unseen = math.nan if survey.is_opaque else 0
    if comparison.config.judge and comparison.panel.needs_judge:
        axes = comparison.ruler.axes.values()
        asked = _TOKENS_PER_QUESTION * sum(
            len(axis.traps.catalog) if axis.traps else bool(axis.rubric) for axis in axes
        )
        costs.append(cost(comparison.config.judge, _JUDGE_PROMPT_TOKENS + asked + length, asked))
    return len(costs), sum(costs) + unseen
