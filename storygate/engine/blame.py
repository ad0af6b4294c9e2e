"""Finds the edit that made a change block. Each mixture of edits is one more variant for the same sampler."""

import asyncio
import logging
from collections.abc import Callable, Collection
from contextlib import AsyncExitStack
from dataclasses import replace

from storygate.decide.blame import MOST_CASES, Confirm, Name, Reverted, Search, find_focus, variant_of
from storygate.decide.doubts import reasons_not_to_pass
from storygate.decide.evidence import Evidence
from storygate.decide.ledger import ALL_CASES
from storygate.decide.policy import Policy
from storygate.engine.change import find_change
from storygate.engine.comparison import Comparison
from storygate.engine.deadline import what_was_reached
from storygate.engine.sampler import Sampler
from storygate.engine.scoreboard import Scoreboard
from storygate.engine.survey import Survey
from storygate.engine.suspects import Group, Suspects
from storygate.engine.waves import Waves
from storygate.errors import LimitReached, Outage, StorygateError
from storygate.gateway.messages import Reply
from storygate.hashing import digest
from storygate.result import AxisResult, Blame

_log = logging.getLogger(__name__)


async def find_blame(
    comparison: Comparison,
    sampler: Sampler,
    policy: Policy,
    *,
    blocking: list[str],
    waived: Collection[str],
    deadline: float | None,
    before_searching: Callable[[], None],
) -> Blame | None:
    """None when the change has no edit to revert. Whatever goes wrong here leaves the verdict alone."""
    unsure, gateway = Blame(axis=blocking[0], confirmed=False), comparison.gateway
    try:
        suspects = Suspects(comparison)
        if not suspects.places:
            return None
        unsure.searched = len(suspects.places)
        prompts = [survey.prompt_sha(comparison.cases) for survey in comparison.surveys.values()]
        key = digest("blame", prompts, comparison.ruler_sha, blocking, suspects.mixtures.patch(suspects.places))
        # The search adds samples to base, so a repeated one would take another path and pay for it.
        if not comparison.options.rerun and (stored := gateway.stored(key, 0)):
            return Blame.model_validate_json(stored.text)
        if len(suspects.places) > 1:
            before_searching()
        async with AsyncExitStack() as cleanup, asyncio.timeout_at(deadline):
            inquiry = _Inquiry(comparison, sampler, policy, suspects=suspects, waived=waived, cleanup=cleanup)
            blame = await inquiry.run(unsure, blocking)
        if gateway.outdated:
            raise StorygateError("the provider began to serve another version of a model")
        gateway.forget(key, 0)
        gateway.store.put(key, 0, "blame", Reply(blame.model_dump_json(), version=""))
        return blame
    except Exception as problem:
        _log.debug("Blame ended early:", exc_info=problem)
        cause = what_was_reached(problem, comparison.config.limits) or repr(problem)
        return unsure.model_copy(update={"note": f"The search ended early: {cause.rstrip('.')}."})


class _Inquiry:
    def __init__(
        self,
        comparison: Comparison,
        sampler: Sampler,
        policy: Policy,
        *,
        suspects: Suspects,
        waived: Collection[str],
        cleanup: AsyncExitStack,
    ) -> None:
        self._comparison = replace(comparison, options=replace(comparison.options, rerun=False))
        self._sampler, self._policy = sampler, policy
        self._suspects, self._waived, self._cleanup = suspects, waived, cleanup
        self._groups: list[Group] = []
        self._surveys: dict[Reverted, Survey] = {}

    async def run(self, unsure: Blame, blocking: list[str]) -> Blame:
        ledger, policy = self._sampler.ledger, self._policy
        focus = find_focus(ledger, policy, blocking)
        cases = policy.cases[:MOST_CASES] if focus.cases == [ALL_CASES] else focus.cases
        self._groups = await self._suspects.groups(cases)
        search = Search(ledger, policy, focus=focus, edits=len(self._groups))
        waves = Waves(self._comparison, self._sampler, policy)
        rows: dict[Reverted, list[AxisResult]] = {}
        while move := search.next_move():
            _log.info("Blame: %s, %s", type(move).__name__.lower(), variant_of(move.reverted))
            if isinstance(move, Name):
                group = self._group(move.reverted)
                edits, patch = self._suspects.edits_in(group), self._suspects.mixtures.patch(group)
                return unsure.model_copy(
                    update={"confirmed": True, "edits": edits, "patch": patch, "without": rows[move.reverted]}
                )
            try:
                if isinstance(move, Confirm):
                    rows[move.reverted], passes = await self._gate(move.reverted)
                    search.gated(move.reverted, passes=passes)
                else:
                    if move.reverted:
                        self._survey(move.reverted)
                    await waves.wave(move.jobs)
            except (LimitReached, Outage):
                raise
            except StorygateError as problem:
                if not move.reverted:
                    raise
                _log.info("Blame: %s doesn't run: %s", variant_of(move.reverted), problem)
                search.cannot_run(move.reverted)
        note = "No revert of one or two edits was shown to be enough, so the fall may be spread over several."
        return unsure.model_copy(update={"note": note if unsure.searched > 1 else "Reverting it is not enough."})

    def _group(self, reverted: Reverted) -> Group:
        return frozenset(place for number in reverted for place in self._groups[number])

    def _survey(self, reverted: Reverted) -> Survey:
        """The first call also gives the sampler this variant."""
        if reverted not in self._surveys:
            self._surveys[reverted] = self._suspects.survey_without(self._group(reverted), self._cleanup)
            self._sampler.variants[variant_of(reverted)] = self._surveys[reverted].variant
        return self._surveys[reverted]

    async def _gate(self, reverted: Reverted) -> tuple[list[AxisResult], bool]:
        """Head without these edits against base, just as the run after `git apply` will find it."""
        cases = self._comparison.cases
        base, mixture = await self._comparison.surveys["base"].again(cases), await self._survey(reverted).again(cases)
        change = await find_change(base, mixture, cases, most_samples=self._policy.most)
        if not change.is_found:
            alike = replace(self._policy, head="base", surely_reached=())
            return Scoreboard(self._comparison, self._sampler, alike).rows(), True

        for survey in (base, mixture):
            await survey.forget_placeholders()
        comparison = replace(self._comparison, change=change)
        policy = replace(comparison.policy(), head=variant_of(reverted), most=self._policy.most)
        waves = Waves(comparison, self._sampler, policy)
        await waves.run_minimum()
        await waves.run_rest(lambda: self._waived)
        rows = Scoreboard(comparison, self._sampler, policy).rows()
        for row in rows:
            if row.status == "regressed" and row.name in self._waived:
                row.status = "waived"
        doubts = reasons_not_to_pass(Evidence(self._sampler.ledger, policy))
        return rows, not doubts and all(row.status != "regressed" for row in rows)
