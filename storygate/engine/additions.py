"""Measures what gates only after the merge: new axes, and an edited ruler."""

from storygate.engine.evidence import Evidence
from storygate.engine.pool import Pool
from storygate.engine.sampler import FAILURES_IN_A_ROW
from storygate.errors import SampleFailed, StorygateError
from storygate.graders.grader import Grader
from storygate.graders.variety import opening, read_set


async def grade_new_axes(evidence: Evidence, samples: int) -> None:
    """They get judge calls of their own, so that their wording can't sway the gated axes."""
    comparison, ruler, sampler = evidence.comparison, evidence.comparison.ruler, evidence.sampler
    offered = ruler.proposed_axes
    if not (new := {name: offered[name] for name in ruler.added | ruler.newly_taught if name in offered}):
        return
    graders = {
        side: Grader(axes, comparison.proposed, lambda: comparison.head.app)
        for side, axes in (("base", ruler.added), ("head", new))
    }

    async def add_grades(pool: Pool) -> None:
        for number in sorted(pool.outputs)[:samples]:
            output = pool.outputs[number]
            try:
                output.grades |= await sampler.grade(graders[output.side], pool.pairing.for_head, output.text)
            except SampleFailed as failure:
                evidence.ungraded.append(str(failure))

    # A case that head removes may lack a field that the new axes need.
    kept = {case.id for case in comparison.proposed.cases}
    pools = [
        pool for pool in evidence.gated_pools if pool.case.id in kept or pool.pairing.case != pool.pairing.for_head
    ]
    await sampler.each(pools, add_grades)


async def try_edited_ruler(evidence: Evidence) -> None:
    """Head's ruler judges every later pull request once merged, so it has to work now."""
    comparison, sampler = evidence.comparison, evidence.sampler
    if not comparison.ruler_edited:
        return
    grader, problem = comparison.proposed_grader, None
    judge = sampler.judge_of(grader)
    pools = evidence.pools["head"] + evidence.ungated_pools
    texts = [output.text for pool in pools for output in pool.outputs.values()]
    for text in texts[:FAILURES_IN_A_ROW]:
        try:
            await sampler.grade(grader, comparison.proposed.cases[0], text)
            if judge and grader.suite.config.variety_pass and not grader.needs_judge and len(texts) > 1:
                await read_set(judge, {str(n): opening(text) for n, text in enumerate(texts[:2])}, 0, "any")
            return
        except SampleFailed as failure:
            problem = failure
    raise StorygateError(f"The edited ruler was tried once, and failed: {problem}.")
