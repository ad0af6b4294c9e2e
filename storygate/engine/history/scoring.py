"""One ledger for all the commits of a history: buys their samples, and reads the findings from it."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from storygate.decide.doubts import reasons_not_to_pass
from storygate.decide.drift import HistoryPlanner, cap_for_a_fall, drift_policies
from storygate.decide.evidence import Evidence
from storygate.decide.ledger import ALL_CASES, Ledger
from storygate.decide.planner import Job, plan
from storygate.decide.policy import Policy
from storygate.decide.rule import verdict
from storygate.decide.simulation import Planner
from storygate.engine.change import Change
from storygate.engine.comparison import Comparison
from storygate.engine.history.trees import NOT_THE_COMMITS_FAULT, Trees
from storygate.engine.history.walk import Version
from storygate.engine.sampler import Sampler
from storygate.engine.scoreboard import Scoreboard
from storygate.engine.waves import Waves
from storygate.errors import StorygateError
from storygate.history_result import Drift, Entry, History
from storygate.result import VARIETY, AxisResult, Reach

_UNSETTLED = "Sampling ended before this was settled."


class Outdated(Exception):
    """The provider now serves another version of a model, so the ledger mixes two."""


class Scoring:
    def __init__(self, today: Comparison, trees: Trees) -> None:
        self._today, self._trees, self._ledger = today, trees, Ledger()
        self.sampler = Sampler(today, self._ledger)
        is_configured = today.config.gate.samples.max is not None
        self._planner = HistoryPlanner(cap_for_a_fall(today.policy().most, is_configured=is_configured))
        self._ends: Policy | None = None  # the first commit against the last
        self._steps: dict[str, Policy] = {}  # each commit against the one before it, by its label
        self._problems: dict[tuple[str | None, str], str] = {}  # that ended a comparison, by its base and head

    async def score(self, version: Version) -> None:
        """All that the store has, and at least the minimum of every case."""
        policy = self._alone(version)
        await self._make_ready(version)
        await self.sampler.collect(Job(version.label, case, policy.cap(reached=1)) for case in policy.cases)
        await self._buy(policy, plan)
        await self._trees.survey_again(version.newest)

    async def compare(self, versions: Sequence[Version]) -> None:
        """`versions` are scored, and oldest first. Drift has the first claim on the limits, and then what is recent."""
        if len(versions) < 2:
            return
        first, last = versions[0], versions[-1]
        self._ends = self._between(first, last, await self._trees.change(first.newest, last.newest))
        for older, newer in itertools.pairwise(versions):
            assert older.change
            self._steps[newer.label] = self._between(older, newer, older.change)
        by_label = {version.label: version for version in versions}
        policies = [*drift_policies(self._ends), *reversed(self._steps.values())]
        while policy := self._planner.next_unsettled(self._ledger, itertools.filterfalse(self._problem, policies)):
            try:
                for label in policy.variants:
                    await self._make_ready(by_label[label])
                await self._buy(policy, self._planner)
            except NOT_THE_COMMITS_FAULT:
                raise
            except StorygateError as problem:
                self._problems[policy.base, policy.head] = str(problem)

    def fill_in(self, entry: Entry, version: Version) -> None:
        """Its means, and the gate's verdict on it."""
        means = {row.name: row.head for row in self._rows(self._alone(version))}
        entry.axes = {name: means[name] for name in self._today.ruler.axes}
        if readings := self._ledger.scores(version.label, ALL_CASES, VARIETY):
            entry.axes[VARIETY] = fmean(readings)
        if not (step := self._steps.get(version.label)):
            return
        if self._planner(self._ledger, step):
            entry.verdict, entry.errors = "error", [self._problem(step) or _UNSETTLED]
            return
        entry.changes, entry.reach = self._rows(step), self._reach(step)
        entry.errors = reasons_not_to_pass(Evidence(self._ledger, step))
        entry.verdict = verdict(entry.changes, entry.errors)

    def find_drift(self, history: History, last: Version) -> None:
        if not (ends := self._ends):
            history.overall = self._rows(self._alone(last))
            return
        unsettled = self._unsettled_axes(ends)
        history.reach = self._reach(ends)
        for row in self._rows(ends):
            if row.kind == "cut_off":
                continue
            row.floor_cases, row.unfinished = [], row.name in unsettled
            if row.status == "regressed" and (row.unfinished or not row.over_limit):
                row.status = "ok"
            if row.status == "regressed" and row.delta:
                history.drift.append(Drift(axis=row.name, drop=-row.delta))
            history.overall.append(row)
        if unsettled:
            history.errors.append(self._problem(ends) or f"Sampling ended before `{min(unsettled)}` was settled.")
        if doubts := reasons_not_to_pass(Evidence(self._ledger, ends)):
            history.errors += [f"With the first commit as base and the last as head: {doubt}" for doubt in doubts]

    @property
    def drift_is_settled(self) -> bool:
        return self._ends is not None and not self._unsettled_axes(self._ends)

    def _unsettled_axes(self, ends: Policy) -> set[str]:
        unsettled = [policy for policy in drift_policies(ends) if self._planner(self._ledger, policy)]
        return {axis for policy in unsettled for axis in policy.limits or [VARIETY]}

    def _alone(self, version: Version) -> Policy:
        return replace(self._today.policy(), base=None, head=version.label)

    def _between(self, older: Version, newer: Version, change: Change) -> Policy:
        return replace(replace(self._today, change=change).policy(), base=older.label, head=newer.label)

    def _problem(self, policy: Policy) -> str | None:
        return self._problems.get((policy.base, policy.head))

    async def _make_ready(self, version: Version) -> None:
        survey = await self._trees.survey(version.newest)
        await survey.forget_placeholders()
        self.sampler.variants[version.label] = survey.variant

    async def _buy(self, policy: Policy, planner: Planner) -> None:
        waves = Waves(self._today, self.sampler, policy)
        while jobs := planner(self._ledger, policy):
            await waves.wave(jobs)
            if self._today.gateway.outdated:
                raise Outdated

    def _rows(self, policy: Policy) -> list[AxisResult]:
        return Scoreboard(self._today, self.sampler, policy).rows()

    def _reach(self, policy: Policy) -> Reach:
        return Reach(reached=len(Evidence(self._ledger, policy).cases), gated=len(self._today.cases))
