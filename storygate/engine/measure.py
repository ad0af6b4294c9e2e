"""Samples a prepared comparison, and writes what it finds into the result."""

import asyncio
import logging
from collections.abc import Collection

from storygate.decide.doubts import reasons_not_to_pass
from storygate.decide.evidence import Evidence
from storygate.decide.planner import is_unfinished
from storygate.decide.rule import verdict
from storygate.engine import notices
from storygate.engine.additions import grade_new_axes, try_edited_ruler
from storygate.engine.comparison import Comparison, identify
from storygate.engine.concealment import conceal_in
from storygate.engine.deadline import what_was_reached
from storygate.engine.memory import StoredFailures, carried_tallies, ledger_from, tallies_of
from storygate.engine.outputs import add_outputs
from storygate.engine.sampler import Sampler
from storygate.engine.scoreboard import Scoreboard
from storygate.engine.waves import Waves
from storygate.errors import LimitReached, StorygateError
from storygate.result import Notice, Result, Spend, Tallies
from storygate.suite.placeholders import why_no_pass

_log = logging.getLogger(__name__)


async def measure(comparison: Comparison, result: Result, *, deadline: float | None, samples: int | None) -> None:
    """`samples` fixes the count for each case."""
    gateway = comparison.gateway
    for survey in comparison.surveys.values():
        await survey.forget_placeholders()
    run = Measurement(comparison, result, samples=samples, carried=carried_tallies(comparison, result))
    try:
        await run.sample(deadline)
        while gateway.outdated:
            result.warnings.append(notices.NEW_VERSION)
            gateway.start_over()
            run = Measurement(comparison, result, samples=samples, carried=None)
            await run.sample(deadline)
        if comparison.options.shard:
            result.verdict = "skipped"
            result.skipped_because = "Shard {}/{} stored its samples, and gives no verdict.".format(
                *comparison.options.shard
            )
        else:
            run.decide()
    except BaseException as error:
        await gateway.finish(keep_replies=isinstance(error, StorygateError) and not run.limit)
        run.describe()
        raise
    else:
        run.describe()
        await run.blame(deadline)
    finally:
        await gateway.finish()
        await run.sampler.close()
        result.spend = run.spend()


class Measurement:
    """One ledger, from its first sample to its verdict."""

    def __init__(self, comparison: Comparison, result: Result, *, samples: int | None, carried: Tallies | None) -> None:
        self._comparison, self._result, self._carried = comparison, result, carried
        policy = comparison.policy(samples)
        self.sampler = Sampler(comparison, ledger_from(carried, comparison, policy))
        self.waves = Waves(comparison, self.sampler, policy)
        self.limit: str | None = None  # that acted as the cap
        self._ruler_is_untried = comparison.ruler_edited
        self._ungraded: list[str] = []  # why outputs have no score on axes that gate nothing yet
        if carried:
            comparison.gateway.versions |= carried.versions
            if carried.fresh:  # another job discarded the older samples, and this store may still have them
                comparison.gateway.since = carried.created
            for variant in policy.variants:
                for case in policy.cases:
                    self.sampler.pass_over(
                        variant, case, (one.number for one in self.sampler.ledger.scored(variant, case))
                    )
        self._failures = StoredFailures(comparison, policy.cases)
        self._failures.recall(self.sampler, counted=carried is not None)

    async def sample(self, deadline: float | None) -> None:
        try:
            async with asyncio.timeout_at(deadline):
                await self._sample()
        except (LimitReached, TimeoutError) as limit:
            self.limit = what_was_reached(limit, self._comparison.config.limits)
            if self.sampler.unconfirmed:
                raise StorygateError(
                    f"{self.limit} while an output under a floor awaited its second judging."
                ) from None
            if self._ruler_is_untried or not self.waves.has_minimum:
                raise StorygateError(
                    f"{self.limit} before every case had its minimum of samples. Raise the limit, or run again: "
                    "finished samples are kept."
                ) from None

    async def _sample(self) -> None:
        comparison, waves = self._comparison, self.waves
        if self._store_has_run_out():
            comparison.gateway.caller.expect_calls()
        if comparison.options.live:
            await self.sampler.reach_models("head", comparison.ruler.pairings[0].case.id)
        await waves.take_stock(carried=self._carried is not None)
        if comparison.options.shard:
            await waves.run_shard(*comparison.options.shard)
            return
        await waves.run_first()
        self._ungraded = await grade_new_axes(comparison, self.sampler, samples=waves.policy.least)
        await try_edited_ruler(comparison, self.sampler)
        self._ruler_is_untried = False
        await waves.run_rest(self._waived)

    def _store_has_run_out(self) -> bool:
        """Whether a first sample, which is yet to be drawn, has needed a placeholder."""
        head = self._comparison.surveys["head"]
        undrawn = (case for case in self.waves.policy.cases if self.sampler.next_number("head", case) == 0)
        return any(not glimpse.is_whole for glimpse in map(head.first_glimpse, undrawn) if glimpse)

    def _waived(self) -> Collection[str]:
        self._identify()
        return self._comparison.options.waived(self._result.head) if self._result.head else ()

    def _identify(self) -> None:
        """Samples may read files that the probes never got to."""
        for name, survey in self._comparison.surveys.items():
            if side := self._result.side(name):
                identify(side, survey, self._comparison.cases)

    def decide(self) -> None:
        result, policy = self._result, self.waves.policy
        self._identify()
        result.axes = Scoreboard(self._comparison, self.sampler, policy).rows()
        result.variety = self.waves.sets.result()
        if policy.base and policy.cases:
            self._weigh(Evidence(self.sampler.ledger, policy))
        if self._ungraded:
            self._tell_of_ungraded()
        if verdict(result.axes, result.errors) == "passed" and policy.base and self._comparison.change.is_found:
            result.errors += why_no_pass(self._comparison.suites.ruling.cases)
        result.verdict = verdict(result.axes, result.errors)
        _log.info("Verdict: %s", result.verdict)
        if self.limit:
            result.warnings.append(Notice(kind="limit", message=f"{self.limit}, so the samples drawn by then decide."))
        if problem := self.waves.sets.problem:
            result.warnings.append(Notice(kind="variety", message=f"Variety was not measured: {problem}."))

    def _weigh(self, evidence: Evidence) -> None:
        """What the scores alone don't say."""
        comparison, result, ledger, policy = self._comparison, self._result, self.sampler.ledger, self.waves.policy
        counted = set(evidence.cases)
        for case in result.cases:
            case.reached = case.id in counted or case.ungated_because is not None
        if not evidence.reached and comparison.change.is_found:
            result.warnings.append(notices.about_reaching_nothing(comparison))
        result.tallies = tallies_of(ledger, comparison, result, reached=evidence.reached, carried=self._carried)
        result.errors += reasons_not_to_pass(evidence)
        if not self.limit and any(row.status == "regressed" and row.name not in self._waived() for row in result.axes):
            for row in result.axes:
                row.unfinished = row.name in policy.limits and is_unfinished(ledger, policy, row.name)

    def _tell_of_ungraded(self) -> None:
        ruler, result = self._comparison.ruler, self._result
        told = f"The first time, {self._ungraded[0].rstrip('.')}."
        if lost := sorted((ruler.added | ruler.newly_taught).keys() - {axis.name for axis in result.axes}):
            result.errors.append(f"The new axis `{lost[0]}` would gate after the merge, but can't be scored. {told}")
        else:
            message = f"{len(self._ungraded)} outputs are unscored on the new axes. {told}"
            result.warnings.append(Notice(kind="unscored_new", message=message))

    def describe(self) -> None:
        """What was drawn for the verdict."""
        comparison, result = self._comparison, self._result
        self._failures.remember(self.sampler.ledger)
        add_outputs(result, comparison, self.sampler)
        if self._carried.fresh if self._carried else comparison.options.fresh:
            message = "These scores began with a fresh run: earlier samples were discarded."
            result.warnings.append(Notice(kind="fresh", message=message))
        result.warnings += [*notices.about_outputs(result), *notices.about_models(comparison.gateway)]

    def spend(self) -> Spend:
        return self._comparison.gateway.spend().model_copy(update={"waves": self.sampler.waves})

    async def blame(self, deadline: float | None) -> None:
        comparison, result = self._comparison, self._result
        if result.verdict != "blocked" or not (comparison.config.gate.blame and comparison.options.blames):
            return
        from storygate.engine.blame import find_blame

        def tell_the_verdict() -> None:
            so_far = result.model_copy(update={"spend": self.spend()}).model_copy(deep=True)
            conceal_in(so_far)
            comparison.options.on_verdict(so_far)

        waived = self._waived()
        if blocking := [row.name for row in result.axes if row.status == "regressed" and row.name not in waived]:
            result.blame = await find_blame(
                comparison,
                self.sampler,
                self.waves.policy,
                blocking=blocking,
                waived=waived,
                deadline=deadline,
                before_searching=tell_the_verdict,
            )
