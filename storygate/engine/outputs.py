"""What a run drew, in the shapes of result.json. A run that ends in an error has these too."""

from collections.abc import Sequence
from statistics import fmean

from storygate.engine.comparison import Comparison
from storygate.engine.sampler import Sample, Sampler
from storygate.hashing import digest
from storygate.result import Failure, Output, Result, SideName, ToolUse, Usage
from storygate.targets.transcript import steps


def add_outputs(result: Result, comparison: Comparison, sampler: Sampler) -> None:
    pairings = sorted(comparison.ruler.pairings, key=lambda pairing: bool(pairing.ungated))
    drawn = [(side, pairing.case.id) for pairing in pairings for side in comparison.surveys]
    result.outputs = [
        _output(side, case, number, sample)
        for side, case in drawn
        for number, sample in sampler.samples(side, case).items()
    ]
    result.failures = [
        Failure(side=side, case=case, reason=str(failed.failure))
        for side, case in drawn
        for failed in sampler.ledger.failed(side, case)
    ]
    gated = set(comparison.cases)
    for name in comparison.surveys:
        if side := result.side(name):
            side.samples = sum(sampler.ledger.count(name, case) for case in gated)
            side.usage = _mean_usage([one.usage for one in result.outputs if one.side == name and one.case in gated])
            means = [getattr(axis, name) for axis in result.axes if axis.name in comparison.ruler.axes]
            side.overall = fmean(means) if means else None


def _output(side: SideName, case: str, number: int, sample: Sample) -> Output:
    trace = sample.trace
    return Output(
        id=f"o{digest(case, trace.text)[:11]}",  # a spreadsheet would take 1234e5 for a number
        side=side,
        case=case,
        number=number,
        text=trace.text,
        tool_calls=[ToolUse(name=call.name, arguments=call.arguments) for call in trace.tool_calls],
        trace=list(steps(trace)),
        cut_off=trace.cut_off,
        usage=trace.usage,
        grades=sample.grades,
    )


def _mean_usage(usages: Sequence[Usage]) -> Usage | None:
    if not usages:
        return None
    columns = {name: [getattr(usage, name) for usage in usages] for name in Usage.model_fields}
    return Usage.model_validate({name: None if None in values else fmean(values) for name, values in columns.items()})
