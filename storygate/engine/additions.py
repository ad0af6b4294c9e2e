"""Measures what gates only after the merge: new axes, and an edited ruler."""

from collections.abc import Iterator, Sequence
from statistics import median

from storygate.engine.comparison import Comparison
from storygate.engine.sampler import FAILURES_IN_A_ROW, Sample, Sampler
from storygate.engine.work import each
from storygate.errors import SampleFailed, StorygateError
from storygate.graders.judge import Sitting
from storygate.graders.panel import Panel
from storygate.graders.variety import opening, read_set
from storygate.suite.cases import Case
from storygate.suite.ruler import Pairing
from storygate.targets.trace import Trace


async def grade_new_axes(comparison: Comparison, sampler: Sampler, *, samples: int) -> list[str]:
    """They get judge calls of their own, so that their wording can't sway the gated axes. Gives what failed."""
    ruler, proposed = comparison.ruler, comparison.suites.proposed
    offered = ruler.proposed_axes
    if not (new := {name: offered[name] for name in ruler.added | ruler.newly_taught if name in offered}):
        return []
    source, judge = comparison.surveys["head"].variant.source, comparison.proposed_panel.judge
    panels = {
        side: Panel(ruler.added if side == "base" else new, suite=proposed, source=source, judge=judge)
        for side in comparison.surveys
    }
    failures = []

    async def add_grades(job: tuple[Panel, Case, Sample]) -> None:
        panel, case, sample = job
        try:
            sample.grades.update(await panel.grade(case, sample.trace, Sitting()))
        except SampleFailed as failure:
            failures.append(str(failure))

    by_id = {case.id: case for case in proposed.cases}  # a new axis may read values that only head's cases have
    jobs = [
        (panel, by_id.get(pairing.case.id, pairing.for_head), sample)
        for pairing in _kept(comparison)
        if not pairing.ungated
        for side, panel in panels.items()
        for sample in list(sampler.samples(side, pairing.case.id).values())[:samples]
    ]
    await each(jobs, add_grades, at_once=comparison.config.limits.concurrency)
    return failures


async def try_edited_ruler(comparison: Comparison, sampler: Sampler) -> None:
    """Head's ruler judges every later pull request once merged, so it has to work now."""
    if not comparison.ruler_edited:
        return
    proposed, panel = comparison.suites.proposed, comparison.proposed_panel
    by_id = {case.id: case for case in proposed.cases}
    # When head renames every case, any output serves to try its first.
    trials = [
        (by_id.get(pairing.case.id, proposed.cases[0]), sample.trace)
        for pairing in comparison.ruler.pairings
        for sample in list(sampler.samples("head", pairing.case.id).values())[:1]
    ]
    await each(trials, lambda trial: panel.compute(*trial), at_once=comparison.config.limits.concurrency)
    await _try_the_judge(comparison, trials)
    if problem := next(_limits_too_tight(comparison, [trace for _, trace in trials]), None):
        raise StorygateError(f"Once this is merged, no run could finish: {problem}. Raise that limit.")


def _kept(comparison: Comparison) -> list[Pairing]:
    """A case that head removes may lack a field that head's axes need."""
    kept = {case.id for case in comparison.suites.proposed.cases}
    return [one for one in comparison.ruler.pairings if one.case.id in kept or one.case != one.for_head]


async def _try_the_judge(comparison: Comparison, trials: Sequence[tuple[Case, Trace]]) -> None:
    panel, problem = comparison.proposed_panel, None
    only_for_variety = comparison.suites.proposed.config.variety_pass and not panel.needs_judge
    for case, trace in trials[:FAILURES_IN_A_ROW]:
        try:
            await panel.grade(case, trace, Sitting())
            if panel.judge and only_for_variety and len(trials) > 1:
                await read_set(panel.judge, {str(n): opening(trials[n][1].text) for n in (0, 1)}, 0)
            return
        except SampleFailed as failure:
            problem = failure
    raise StorygateError(f"The edited ruler was tried once, and failed: {problem}.")


def _limits_too_tight(comparison: Comparison, traces: Sequence[Trace]) -> Iterator[str]:
    """Against the least that a change to every case can take: head's first wave, with base all in the store."""
    proposed, panel = comparison.suites.proposed, comparison.proposed_panel
    limits = proposed.config.limits
    outputs = len(proposed.cases) * proposed.config.gate.samples.bounds(len(proposed.cases))[0]
    judging = [panel.judge.last_reply] if panel.needs_judge and panel.judge and panel.judge.last_reply else []
    samples = [[*(exchange.reply for exchange in trace.exchanges), *judging] for trace in traces]

    calls = outputs * median(map(len, samples))
    if limits.max_calls is not None and calls > limits.max_calls:
        yield f"its first {outputs} outputs take about {calls:.0f} calls, and limits.max_calls is {limits.max_calls}"
    cost = outputs * median(sum(reply.cost or 0 for reply in replies) for replies in samples)
    if limits.max_cost is not None and cost > limits.max_cost:
        yield f"its first {outputs} outputs cost about ${cost:.2g}, and limits.max_cost is ${limits.max_cost:g}"
    longest_call = median(max((reply.seconds for reply in replies), default=0) for replies in samples)
    if longest_call > limits.call_timeout:
        yield f"a call takes about {longest_call:.2g} s, and limits.call_timeout is {limits.call_timeout:g}"
    seconds = longest_call * max(1, outputs // limits.concurrency)
    if limits.timeout and seconds > limits.timeout:
        yield f"its first {outputs} outputs take about {seconds:.2g} s, and limits.timeout is {limits.timeout:g}"
