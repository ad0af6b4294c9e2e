"""The app as old commits had it. Each is run as the gate would run base, and only a few are alive at once."""

import contextlib
from dataclasses import replace

from storygate.changes.git import Snapshot
from storygate.engine.change import Change, find_change
from storygate.engine.comparison import Comparison
from storygate.engine.prepare import can_generate, is_new_at_head, require_a_view, sources_of, survey_of
from storygate.engine.suites import Suites, load_suites
from storygate.engine.survey import Survey
from storygate.errors import LimitReached, Outage, StorygateError
from storygate.suite.text import beside
from storygate.targets.target import Source

# These end the whole command, since they say nothing about the commit that met them.
NOT_THE_COMMITS_FAULT = (LimitReached, Outage)
_MOST_ALIVE = 4


class NothingToRun(StorygateError):
    """The commit lacks the prompt or the function that `generate` names."""


def label_of(commit: str) -> str:
    """Its name in messages and in the ledger."""
    return commit[:10]


class Trees:
    def __init__(self, today: Comparison) -> None:
        self._today = today
        self._alive: dict[str, Survey] = {}  # by commit, the least recently used first
        self._problems: dict[str, StorygateError] = {}

    async def survey(self, commit: str) -> Survey:
        """Raises when the commit can't run."""
        if commit in self._alive:
            self._alive[commit] = self._alive.pop(commit)
            return self._alive[commit]
        if commit in self._problems:
            raise self._problems[commit]
        if len(self._alive) == _MOST_ALIVE:
            await self._alive.pop(next(iter(self._alive))).variant.source.close()
        try:
            self._alive[commit] = await self._take(commit)
        except StorygateError as problem:
            self._problems[commit] = problem
            raise
        return self._alive[commit]

    async def problem(self, commit: str) -> StorygateError | None:
        """Why the commit can't run, as far as a survey shows."""
        with contextlib.suppress(StorygateError):
            await self.survey(commit)
        return self._problems.get(commit)

    async def survey_again(self, commit: str) -> None:
        """Once a commit has samples in the store, a survey can follow its app past the first reply."""
        earlier = await self.survey(commit)
        if not earlier.is_whole and not earlier.is_opaque:
            self._alive[commit] = Survey(earlier.variant, files=earlier.files, gateway=self._today.gateway)
            await self._alive[commit].take()

    async def change(self, older: str, newer: str) -> Change:
        cases = self._today.cases
        most = self._today.policy().most
        try:
            after = await self.survey(newer)
            return await find_change(await self.survey(older), after, cases, most_samples=most)
        except NOT_THE_COMMITS_FAULT:
            raise
        except StorygateError:  # sampling meets the same fault, and knows whose it is
            return Change(is_found=True)

    def files_in_reach(self, commit: str) -> set[str]:
        """What the app might read there, as far as its code shows without running it."""
        suites = self._suites(commit)
        source = self._source(commit, suites)
        files = {suites.path, suites.base_path}
        if source.settings.entry:
            files.add(beside(source.folder, source.settings.entry))
        with contextlib.suppress(StorygateError):  # a template that can't be read
            survey = self._untaken(source, suites)
            files |= {*survey.files.hashes(ran_whole=False), *survey.lock_hashes()}
        return files

    async def close(self) -> None:
        while self._alive:
            await self._alive.popitem()[1].variant.source.close()

    def snapshot(self, commit: str) -> Snapshot:
        return Snapshot(self._today.suites.proposed.snapshot.repository, commit, commit)

    def _suites(self, commit: str) -> Suites:
        """Their `ruling` has the commit's own `generate`, or today's when it has no config."""
        suites = self._today.suites
        return load_suites(self.snapshot(commit), suites.proposed.snapshot, suites.path, self._today.options)

    def _source(self, commit: str, suites: Suites) -> Source:
        source = sources_of(self.snapshot(commit), suites, self._today.options)["base"]
        return replace(source, label=label_of(commit))

    def _untaken(self, source: Source, suites: Suites) -> Survey:
        return survey_of(source, "head", self._today.ruler, suites, self._today.gateway)

    async def _take(self, commit: str) -> Survey:
        suites = self._suites(commit)
        source = self._source(commit, suites)
        if not can_generate(source, suites):
            raise NothingToRun(f"At {source.label}, there is no {source.settings.entry or 'file for the command'}.")
        try:
            survey = self._untaken(source, suites)
            await survey.take()
            require_a_view(survey, suites)
        except BaseException as problem:
            await source.close()
            if isinstance(problem, StorygateError) and is_new_at_head(problem, source):
                raise NothingToRun(str(problem)) from None
            raise
        return survey
