"""Goes back along a branch, and finds the commits that changed the requests."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from storygate.changes.git import Snapshot
from storygate.changes.log import Commit, commits_back_from
from storygate.engine.change import Change
from storygate.engine.history.trees import NOT_THE_COMMITS_FAULT, NothingToRun, Trees, label_of
from storygate.engine.history.watchlist import Watchlist
from storygate.engine.survey import Survey
from storygate.errors import StorygateError

COMMITS_BY_DEFAULT = 10
MOST_FAILURES_IN_A_ROW = 5  # further back, today's settings or cases are taken not to fit any more
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Span:
    today: Snapshot  # has the config and the ruler
    tip: Snapshot
    since: Snapshot | None = None  # an ancestor of the tip


@dataclass(kw_only=True)
class Version:
    """A stretch of commits that make the same requests."""

    newest: str  # the one that is run
    oldest: str  # the one that is listed, since it made the change
    survey: Survey | None = None
    problem: StorygateError | None = None  # why it can't run
    change: Change | None = None  # from this to the next version that runs

    @property
    def label(self) -> str:
        return label_of(self.newest)


class Walk:
    def __init__(self, trees: Trees, *, config: str, score: Callable[[Version], Awaitable[None]]) -> None:
        """`score` gets each version before the walk goes on, so that older commits can be replayed on its samples."""
        self.versions: list[Version] = []  # newest first
        self.reached_the_end = False
        self._trees, self._config, self._score = trees, config, score

    @property
    def runnable(self) -> list[Version]:
        """Oldest first."""
        return [version for version in reversed(self.versions) if not version.problem]

    async def run(self, span: Span) -> None:
        tip, since = span.tip, span.since
        version = await self._add(tip.commit)
        looked_at = tip.commit
        watchlist = await self._watchlist(looked_at)
        for commit in commits_back_from(tip.repository, tip.commit, since.commit if since else None):
            if self._may_change_requests(commit, watchlist):
                _log.info("Commit %s may have changed the requests", label_of(commit.sha))
                if not await self._are_alike(commit.parent, looked_at):
                    if not since and self._has_enough():
                        return
                    version = await self._add(commit.parent)
                looked_at = commit.parent
                watchlist = await self._watchlist(looked_at)
            version.oldest = commit.parent
        self.reached_the_end = True

    def _has_enough(self) -> bool:
        failures = [version for version in self.versions[-MOST_FAILURES_IN_A_ROW:] if version.problem]
        return len(self.runnable) == COMMITS_BY_DEFAULT or len(failures) == MOST_FAILURES_IN_A_ROW

    async def _add(self, commit: str) -> Version:
        version = Version(newest=commit, oldest=commit)
        try:
            version.survey = await self._trees.survey(commit)
            await self._score(version)
        except NOT_THE_COMMITS_FAULT:
            raise
        except StorygateError as problem:
            if version.survey and not self.runnable:  # with nothing scored yet, it may well be a key or the judge
                raise
            version.problem = problem
        if self.runnable and not version.problem:
            version.change = await self._trees.change(commit, self.runnable[0].newest)
        self.versions.append(version)
        return version

    async def _are_alike(self, older: str, newer: str) -> bool:
        if isinstance(self.versions[-1].problem, NothingToRun):
            return isinstance(await self._trees.problem(older), NothingToRun)
        return not (await self._trees.change(older, newer)).is_found

    async def _watchlist(self, commit: str) -> Watchlist:
        if await self._trees.problem(commit):
            paths = self._trees.files_in_reach(commit)
            return Watchlist(snapshot=self._trees.snapshot(commit), paths=paths, config=self._config)
        survey = await self._trees.survey(commit)
        snapshot, files = survey.variant.source.snapshot, {*survey.file_hashes(), *survey.lock_hashes()}
        return Watchlist(
            snapshot=snapshot,
            paths=files | survey.variant.target.opened_files(),  # with those that it looked for in vain
            config=self._config,
            has_everything=not files <= snapshot.blobs.keys(),
        )

    def _may_change_requests(self, commit: Commit, watchlist: Watchlist) -> bool:
        if watchlist.is_touched_by(commit):
            return True
        if isinstance(self.versions[-1].problem, NothingToRun):
            return False
        deleted = set(filter(watchlist.may_have_held, commit.deleted))
        return bool(deleted and deleted & self._trees.files_in_reach(commit.parent))
