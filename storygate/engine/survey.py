"""What one variant would ask of its models. It is found with no key, from the store and from placeholder replies."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

from storygate.engine.work import each
from storygate.errors import CallRaised, StorygateError
from storygate.gateway.budget import prompt_tokens
from storygate.gateway.gateway import Gateway
from storygate.hashing import digest
from storygate.suite.cases import Case
from storygate.suite.config import Model
from storygate.targets.runtime.locks import lock_files
from storygate.targets.sources import SourceFiles
from storygate.targets.variant import Outcome, Variant

# A prompt that draws at random is rendered this often for each case, to find an edit to a rare branch.
RANDOM_RENDERS = 12
PROBES_AT_ONCE = 32
_RENDERS_TO_SEE_RANDOMNESS = 100
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Glimpse:
    """One probe of one sample, without its text. Two are equal when they asked and ended alike."""

    origin: str
    is_whole: bool  # it ran to its end with no placeholder
    calls: list[tuple[Model, int]] = field(compare=False)  # each with its prompt's tokens
    failure: str | None = field(compare=False)


class Survey:
    def __init__(self, variant: Variant, *, files: SourceFiles, gateway: Gateway) -> None:
        self.variant, self.files = variant, files
        self.is_steady = True  # a sample asks the same each time that it runs
        self.is_random = False  # requests differ from sample to sample
        self._gateway = gateway
        self._glimpses: dict[tuple[str, int], Glimpse] = {}

    async def take(self, only: Iterable[str] | None = None) -> None:
        """Probe the first sample of every case, or `only` of these."""
        cases, source = list(self.variant.cases if only is None else only), self.variant.source
        if not cases:
            return
        first = await self.glimpse(cases[0])  # a fault that every case has is then met once
        if source.settings.command and not first.calls and self.files.watched():
            return  # it may reach a model in its own way, and each run would then cost a call
        await self.glimpse_all(cases)
        if not self.is_opaque:
            self.is_steady = await self.repeats(cases[0])
        may_vary = self.is_exact and self.variant.target.may_draw_at_random()
        for number in range(1, RANDOM_RENDERS if may_vary else 0):
            if self.is_random or number == 1 or number * len(cases) < _RENDERS_TO_SEE_RANDOMNESS:
                await self.glimpse_all(cases, number)
                self.is_random |= any(self._glimpses[case, number] != self._glimpses[case, 0] for case in cases)
        _log.info("At %s, probed %d samples; every one ran whole: %s", source.label, len(self._glimpses), self.is_whole)

    async def again(self, cases: Iterable[str]) -> "Survey":
        """A new survey of the same variant, which sees what the store has gained since."""
        survey = Survey(self.variant, files=self.files, gateway=self._gateway)
        await survey.take(cases)
        return survey

    async def forget_placeholders(self) -> None:
        """App code may have kept one, and must not before its samples are drawn."""
        if not all(glimpse.is_whole for glimpse in self._glimpses.values()):
            await self.variant.target.reset()

    async def glimpse(self, case: str, number: int = 0) -> Glimpse:
        if (case, number) not in self._glimpses:
            self._glimpses[case, number] = _glimpse_of(await self.probe(self.variant.cases[case], number))
        return self._glimpses[case, number]

    async def glimpse_all(self, cases: Iterable[str], number: int = 0) -> None:
        await each(cases, lambda case: self.glimpse(case, number), at_once=PROBES_AT_ONCE)

    async def probe(self, case: Case, number: int = 0) -> Outcome:
        outcome = await self.variant.probe(case, number, gateway=self._gateway)
        if isinstance(outcome.failure, CallRaised):
            raise StorygateError(str(outcome.failure))
        return outcome

    async def repeats(self, case: str, number: int = 0) -> bool:
        """Whether the sample asks the same when it runs again. One with a UUID in its prompt doesn't."""
        if not self.variant.target.can_tell_the_time:
            return True
        return await self.glimpse(case, number) == _glimpse_of(await self.probe(self.variant.cases[case], number))

    def first_glimpse(self, case: str) -> Glimpse | None:
        return self._glimpses.get((case, 0))

    @property
    def is_opaque(self) -> bool:
        """No call came through the recorder, so its requests can't be seen."""
        return bool(self._glimpses) and not any(glimpse.calls for glimpse in self._glimpses.values())

    @property
    def is_whole(self) -> bool:
        return not self.is_opaque and all(one.is_whole for (_, number), one in self._glimpses.items() if number == 0)

    @property
    def is_exact(self) -> bool:
        """Its one request is all that a sample does, and it is known ahead."""
        one_call_each = all(len(glimpse.calls) == 1 for glimpse in self._glimpses.values())
        return self.variant.target.ends_in_its_request and one_call_each and self.is_whole and self.is_steady

    @property
    def writer(self) -> Model | None:
        """The model of a sample's last request."""
        return next((glimpse.calls[-1][0] for glimpse in self._glimpses.values() if glimpse.calls), None)

    def settings(self) -> object:
        """Those of `generate` that can change an output."""
        harmless = {"timeout", "price", "family"}
        return self.variant.source.settings.model_dump(mode="json", exclude=harmless, exclude_defaults=True)

    def file_hashes(self) -> dict[str, str]:
        return self.files.hashes(ran_whole=self.is_exact)

    def lock_hashes(self) -> dict[str, str]:
        source = self.variant.source
        locks = lock_files(source.snapshot, source.folder, source.settings)
        return {path: source.snapshot.blobs[path] for path in locks}

    def source_sha(self, cases: Iterable[str]) -> str:
        """It grows with the files that samples turn out to read."""
        return digest(self.settings(), self.file_hashes(), [self.variant.cases[case].fields for case in cases])

    def prompt_sha(self, cases: Iterable[str]) -> str:
        """Of the requests, where they are all known. Otherwise it would depend on what the store holds."""
        if not self.is_exact:
            return self.source_sha(cases)
        numbers = range(RANDOM_RENDERS if self.is_random else 1)
        return digest([self._glimpses[case, number].origin for case in cases for number in numbers])


def _glimpse_of(outcome: Outcome) -> Glimpse:
    trace = outcome.trace
    return Glimpse(
        origin=digest(trace.origin, outcome.failure is None),
        is_whole=not outcome.guessed,
        calls=[(exchange.request.model, prompt_tokens(exchange.request)) for exchange in trace.exchanges],
        failure=str(outcome.failure) if outcome.failure else None,
    )
