"""Samples a prepared comparison, and writes what it finds into the result."""

from statistics import fmean

from storygate.decide.failures import could_hide_a_drop, lean_to_head
from storygate.decide.rule import verdict
from storygate.engine import notices
from storygate.engine.comparison import Comparison
from storygate.engine.evidence import Evidence
from storygate.engine.scoreboard import axis_results, mean_usage
from storygate.engine.unscored import recall_unscored, remember_unscored
from storygate.engine.waves import Waves
from storygate.errors import StorygateError
from storygate.gateway.caller import Caller
from storygate.gateway.client import Client
from storygate.gateway.store import FILE_NAME, Store, store_folder
from storygate.result import Failure, Notice, Result
from storygate.suite.config import Model

_GRACE_SECONDS = 30


def models_of(comparison: Comparison) -> list[Model]:
    graders = (comparison.grader, comparison.proposed_grader)
    judges = [grader.suite.config.judge for grader in graders if grader.needs_judge or grader.suite.config.variety_pass]
    return [model for model in (*(generator.model for generator in comparison.generators), *judges) if model]


def _client(comparison: Comparison) -> Client:
    options, limits = comparison.options, comparison.config.limits
    if (shares := options.shard[1] if options.shard else len(options.gen_models)) > 1:
        cost, calls = limits.max_cost, limits.max_calls
        limits = limits.model_copy(update={"max_cost": cost and cost / shares, "max_calls": calls and calls // shares})
    repository, folder = comparison.head.snapshot.repository, store_folder()
    for place in filter(None, (folder, options.stores and options.stores.resolve())):
        if place.is_relative_to(repository.root) and repository.git("ls-files", "--", f"{place}/*{FILE_NAME}*"):
            raise StorygateError(
                f"A sample store is committed in {repository.relative(place)}, and committed samples can't be trusted. "
                "Remove it, and keep STORYGATE_CACHE_DIR outside the repository."
            )
    store = Store(None if options.untrusted else folder)
    if options.stores:
        store.merge(options.stores, options.fresh)
    # The shards of a fresh run have discarded the old samples already, and their new ones must stay.
    return Client(
        Caller(limits, models_of(comparison), repository.root / comparison.suite.folder),
        store,
        options.fresh and not options.stores,
    )


async def measure(comparison: Comparison, result: Result, deadline: float | None, samples: int | None) -> None:
    client, grace = _client(comparison), 0
    waves = Waves(Evidence(comparison, client), samples)
    if comparison.options.carried and not comparison.options.fresh:
        waves.evidence.carry(comparison.options.carried)
    recall_unscored(waves.evidence)
    finished = False
    try:
        await waves.run(deadline)
        while client.outdated:
            message = "The provider now serves another version of a model, so its earlier samples were dropped."
            result.warnings.append(Notice(kind="new_version", message=message))
            client.start_over()
            for generator in comparison.generators:
                await generator.forget()
            waves = Waves(Evidence(comparison, client), samples)
            await waves.run(deadline)
        finished = True
        if comparison.options.shard:
            result.verdict = "skipped"
            result.skipped_because = "Shard {}/{} stored its samples, and gives no verdict.".format(
                *comparison.options.shard
            )
        else:
            _decide(waves, result)
    except StorygateError:
        grace = 0 if waves.limit else _GRACE_SECONDS
        raise
    finally:
        remember_unscored(waves.evidence, finished)
        await client.close(grace)
        _describe(waves, result)


def _decide(waves: Waves, result: Result) -> None:
    evidence = waves.evidence
    result.axes = axis_results(evidence)
    result.variety = evidence.sets.result()
    if evidence.pairs:
        result.tallies = evidence.tallies()
        base, head = evidence.attempts("base"), evidence.attempts("head")
        if lean_to_head(base, head) or could_hide_a_drop(base, head, evidence.series(evidence.gated_axes), True):
            result.errors.append(
                f"{head.failed} of {head.total} outputs failed at head, against {base.failed} of {base.total} at base, "
                "so the scores may hide a regression. Fix what makes head fail. If it was a passing fault, run fresh."
            )
    if ungraded := evidence.ungraded:
        ruler, told = evidence.comparison.ruler, f"The first time, {ungraded[0].rstrip('.')}."
        if lost := sorted((ruler.added | ruler.newly_taught).keys() - {axis.name for axis in result.axes}):
            result.errors.append(f"The new axis `{lost[0]}` would gate after the merge, but can't be scored. {told}")
        else:
            message = f"{len(ungraded)} outputs are unscored on the new axes. {told}"
            result.warnings.append(Notice(kind="unscored_new", message=message))
    result.verdict = verdict(result.axes, result.errors)
    if waves.limit:
        result.warnings.append(Notice(kind="limit", message=f"{waves.limit}, so the samples drawn by then decide."))
    if evidence.sets.problem:
        result.warnings.append(Notice(kind="variety", message=f"Variety was not measured: {evidence.sets.problem}."))


def _describe(waves: Waves, result: Result) -> None:
    """What was drawn and spent. A run that ends in an error has these too."""
    evidence, client = waves.evidence, waves.sampler.client
    pools = evidence.gated_pools + evidence.ungated_pools
    result.outputs = [pool.outputs[number] for pool in pools for number in sorted(pool.outputs)]
    result.failures = [
        Failure(side=pool.generator.side, case=pool.case.id, reason=reason)
        for pool in pools
        for reason in pool.failures.values()
    ]
    for name, side_pools in evidence.pools.items():
        if side := result.base if name == "base" else result.head:
            side.samples = sum(len(pool.scores) for pool in side_pools)
            side.usage = mean_usage([output for pool in side_pools for output in pool.outputs.values()])
            means = [getattr(axis, name) for axis in result.axes if axis.name in evidence.comparison.ruler.axes]
            side.overall = fmean(means) if means else None
    result.spend = client.spend().model_copy(update={"waves": waves.count})
    if evidence.fresh:
        result.warnings.append(
            Notice(kind="fresh", message="These scores began with a fresh run: earlier samples were discarded.")
        )
    result.warnings += [*notices.about_outputs(result), *notices.about_models(client)]
