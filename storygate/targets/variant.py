"""One version of the app to sample: base, head, or any other tree or model."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue

from storygate.errors import CallRaised, NotStored, Outage, SampleFailed
from storygate.gateway.gateway import Gateway, Mode
from storygate.gateway.recording import Interrupted, Probe, Recording
from storygate.hashing import digest
from storygate.suite.cases import Case
from storygate.targets.drawn import Drawn
from storygate.targets.target import Source, Target
from storygate.targets.trace import Trace

_MOST_INTERRUPTIONS = 50  # each run gets at least one call further


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How one run of the app ended: with a trace, or with a failure and the trace as far as it got."""

    trace: Trace
    failure: Exception | None = None
    guessed: bool = False  # placeholders were among its replies
    may_have_given_up: bool = False


@dataclass(frozen=True, kw_only=True)
class Variant:
    target: Target
    cases: Mapping[str, Case]  # by id, as this variant gets them
    _drawn: Drawn = field(default_factory=Drawn, init=False)

    @property
    def source(self) -> Source:
        return self.target.source

    @property
    def label(self) -> str:
        return self.source.label

    async def sample(self, case: str, number: int, *, gateway: Gateway, mode: Mode) -> Outcome:
        if mode == "stored" and not self._drawn.may_be_stored(case, number, gateway):
            return Outcome(trace=Trace.of([], None), failure=NotStored())
        recording = functools.partial(Recording, gateway, mode=mode)
        outcome = await self._run(self.cases[case], number, recording)
        if mode == "buy":
            self._drawn.note(case, number, gateway)
        if outcome.may_have_given_up and mode == "buy":
            # The output may be an apology for a wait of ours. The store now answers at once, so run it again.
            return await self._run(self.cases[case], number, recording)
        return outcome

    async def probe(self, case: Case, number: int, *, gateway: Gateway) -> Outcome:
        """What a sample would ask, found with no key."""
        outcome = await self._run(case, number, functools.partial(Probe, gateway))
        if number == 0 and self.source.settings.calls_models_itself:  # other kinds cost little to run
            self._drawn.learn(case.id, outcome.trace)
        return outcome

    async def _run(self, case: Case, number: int, new_recording: Callable[..., Recording]) -> Outcome:
        seed = int(digest(case.id, number)[:8], 16)  # alike on every variant
        for _ in range(_MOST_INTERRUPTIONS):
            recording = new_recording(case=case.id, number=number, hides_clock=self.target.can_tell_the_time)
            returned: JsonValue = None
            failure: Exception | None = None
            try:
                returned = await recording.watch(self.target.run(case, seed, recording))
            except Interrupted:
                continue
            except CallRaised as error:
                # After a reply it may be that reply's doing. Before any, every sample would end so.
                failure = SampleFailed(str(error)) if recording.exchanges else error
            except (SampleFailed, NotStored) as error:
                failure = error
            guessed = isinstance(recording, Probe) and recording.placeholders > 0
            return Outcome(
                trace=Trace.of(recording.exchanges, returned),
                failure=failure,
                guessed=guessed,
                may_have_given_up=recording.may_have_given_up,
            )
        raise Outage(f"At {self.label}, the app's calls for case `{case.id}` kept breaking off. Run again.")
