"""Keeps an app's own cache of replies from passing one answer off as many samples.

A cache shows itself when a run leaves out a request that an earlier run made, and that earlier run, replayed, now
leaves it out too. From then on each sample gets a new tree and a new temporary folder.
"""

import contextlib
import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from pydantic import JsonValue

from storygate.errors import CallRaised, NotStored, SampleFailed, StorygateError
from storygate.gateway.recording import Interrupted, Probe, Recording
from storygate.hashing import digest
from storygate.suite.cases import Case
from storygate.targets.target import Source, Target

Replies = dict[str, str]  # a hash of each, by the key of its request, in the order asked
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class _Run:
    seed: int
    number: int
    replies: Replies


class Uncached(Target):
    def __init__(self, shared: Target, *, make_alone: Callable[[Source], Target]) -> None:
        super().__init__(shared.source)
        self._shared, self._make_alone = shared, make_alone
        self._runs_alone = False
        self._runs: dict[str, list[_Run]] = defaultdict(list)
        self._opened_alone: set[str] = set()

    async def run(self, case: Case, seed: int, recording: Recording) -> JsonValue:
        alone = self._runs_alone
        try:
            output = await self._run(case, seed, recording, alone=alone)
        except (CallRaised, SampleFailed):  # perhaps over a placeholder that it had kept
            await self._check(case, seed, recording, alone=alone)
            raise
        await self._check(case, seed, recording, alone=alone)
        return output

    def opened_files(self) -> set[str]:
        return self._shared.opened_files() | self._opened_alone

    async def reset(self) -> None:
        await self._shared.reset()

    async def _run(self, case: Case, seed: int, recording: Recording, *, alone: bool) -> JsonValue:
        if not alone:
            return await self._shared.run(case, seed, recording)
        async with self.source.code.processes:
            target = self._make_alone(replace(self.source))
            try:
                return await target.run(case, seed, recording)
            finally:
                self._opened_alone |= target.opened_files()
                await target.source.close()

    async def _check(self, case: Case, seed: int, recording: Recording, *, alone: bool) -> None:
        runs, replies = self._runs[digest(case.id, case.fields)], _replies(recording)
        if earlier := next((run for run in runs if _skips_a_request(replies, run.replies)), None):
            replay = Probe(recording.gateway, case=case.id, number=earlier.number)
            with contextlib.suppress(CallRaised, SampleFailed, NotStored):
                await replay.watch(self._run(case, earlier.seed, replay, alone=alone))
            if _skips_a_request(_replies(replay), earlier.replies):
                self._on_cache(case, was_alone=alone)
        if all(run.replies != replies for run in runs):
            runs.append(_Run(seed=seed, number=recording.number, replies=replies))

    def _on_cache(self, case: Case, *, was_alone: bool) -> None:
        settings = self.source.settings
        if was_alone or settings.setup:  # which would have to run again for every sample
            raise StorygateError(
                f"At {self.source.label}, `{settings.app or settings.command}` left out a model call when it ran case "
                f"`{case.id}` again, so it keeps replies in a cache, and one answer would be graded as many samples. "
                "Turn the cache off, with an argument or with a variable that `generate.env` lists. If the cache is "
                "outside the repository, clear it too: it may now hold a placeholder reply."
            )
        _log.info("At %s, the app keeps replies on disk, so each sample gets a new tree", self.source.label)
        self._runs_alone = True
        raise Interrupted


def _replies(recording: Recording) -> Replies:
    """An embedding is the same every time, so a cache of those does no harm."""
    exchanges = (exchange for exchange in recording.exchanges if not exchange.request.is_embedding)
    return {one.key: digest(one.reply.text, list(map(str, one.reply.tool_calls))) for one in exchanges}


def _skips_a_request(later: Replies, earlier: Replies) -> bool:
    """Whether a run asked nothing new, and left out a request although every reply before that one was the same."""
    first_difference = next((key for key in earlier if later.get(key) != earlier[key]), None)
    return later.keys() < earlier.keys() and first_difference not in later
