"""What a run would take, for --dry-run."""

import math

from storygate.engine.comparison import Comparison
from storygate.gateway.budget import cost_of, prompt_tokens, token_limit
from storygate.gateway.caller import Caller
from storygate.suite.config import Model

_OUTPUT_TOKENS = 1000
_JUDGE_PROMPT_TOKENS = 200
_TOKENS_PER_QUESTION = 60


def estimate(comparison: Comparison) -> str:
    config, ruler = comparison.config, comparison.ruler
    caller = Caller(config.limits, [])
    least, most = config.gate.samples.bounds(len(ruler.gated))
    judge = config.judge if comparison.grader.needs_judge else None
    questions = sum(len(axis.traps.catalog) if axis.traps else bool(axis.rubric) for axis in ruler.axes.values())

    def cost(model: Model | None, read: int, written: int) -> float:
        price = model and caller.price(model)
        return cost_of(price, read, written) if price else math.nan

    def one_sample(model: Model | None, prompt: int) -> float:
        length = min((model and token_limit(model)) or _OUTPUT_TOKENS, _OUTPUT_TOKENS)
        asked = questions * _TOKENS_PER_QUESTION
        return cost(model, prompt, length) + (cost(judge, _JUDGE_PROMPT_TOKENS + asked + length, asked) if judge else 0)

    outputs, costs = [0, 0], [0.0, 0.0]
    for generator in comparison.generators:
        for pairing in ruler.pairings:
            alike = not pairing.ungated and comparison.same_requests(pairing.case)
            if generator.side == "base" and (alike or pairing.ungated):
                continue
            each = one_sample(generator.model, prompt_tokens(generator.rendered.get((pairing.case.id, 0), [])))
            for end, count in enumerate((least, least if alike or pairing.ungated or not comparison.base else most)):
                outputs[end] += count
                costs[end] += count * each
    sets = len(comparison.generators) if config.variety_pass and len(ruler.gated) > 1 else 0
    calls = [count * (bool(comparison.head.model) + bool(judge)) + sets for count in outputs]
    money = "unknown" if math.isnan(costs[0]) else f"about ${costs[0]:.2f} to ${costs[1]:.2f}"
    lines = [
        f"{len(ruler.pairings)} cases: {outputs[0]} to {outputs[1]} outputs, {calls[0]} to {calls[1]} model calls.",
        f"Cost: {money}, with an empty store and outputs of up to {_OUTPUT_TOKENS:,} tokens.",
    ]
    if comparison.head.settings.pipeline:
        lines.append("This counts one call for the pipeline. Each further step adds one to every output.")
    return "\n".join(lines)
