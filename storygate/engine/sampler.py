"""Does the planner's jobs: runs a variant on a case, grades the trace at once, and writes what it saw in the ledger."""

import contextlib
import itertools
import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from storygate.decide.ledger import Ledger, Observation
from storygate.decide.planner import Job
from storygate.engine.comparison import Comparison
from storygate.engine.work import each
from storygate.errors import LimitReached, NotStored, Refused, SampleFailed, StorygateError
from storygate.gateway.gateway import Mode
from storygate.gateway.placeholders import PLACEHOLDER
from storygate.graders.judge import Sitting
from storygate.graders.panel import Panel
from storygate.once import Once
from storygate.processes import MAX_OUTPUT_BYTES
from storygate.result import Grade
from storygate.targets.trace import Trace, empty_output
from storygate.targets.variant import Outcome, Variant

FAILURES_IN_A_ROW = 4
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    trace: Trace
    grades: dict[str, Grade]

    @property
    def scores(self) -> dict[str, float]:
        return {name: grade.score for name, grade in self.grades.items()}


@dataclass
class _Draws:
    """Where the sampling of one case on one variant stands."""

    samples: dict[int, Sample] = field(default_factory=dict)  # none for scores that an earlier run handed on
    taken: set[int] = field(default_factory=set)  # numbers that are scored, failed or in progress
    unusable: list[tuple[str, int]] = field(default_factory=list)  # stored replies that made a sample fail
    store_has_more: bool = True


class Sampler:
    def __init__(self, comparison: Comparison, ledger: Ledger) -> None:
        self.ledger = ledger
        self.variants: dict[str, Variant] = {side: survey.variant for side, survey in comparison.surveys.items()}
        self.waves = 0  # that made a call
        self.unconfirmed = 0  # outputs under a floor that wait for their second judging
        self._comparison, self._gateway = comparison, comparison.gateway
        self._pairings = {pairing.case.id: pairing for pairing in comparison.ruler.pairings}
        self._draws: dict[tuple[str, str], _Draws] = defaultdict(_Draws)
        self._written: Once[Outcome] = Once()
        self._done = self._planned = 0
        # Bounding whole samples keeps judging abreast of writing, so a broken judge is found early.
        self._at_once = comparison.config.limits.concurrency

    def samples(self, variant: str, case: str) -> Mapping[int, Sample]:
        return dict(sorted(self._draws[variant, case].samples.items()))

    def pass_over(self, variant: str, case: str, numbers: Iterable[int]) -> None:
        """An earlier run has drawn these."""
        self._draws[variant, case].taken.update(numbers)

    def next_number(self, variant: str, case: str) -> int:
        taken = self._draws[variant, case].taken
        return next(number for number in itertools.count() if number not in taken)

    async def do(self, jobs: Sequence[Job]) -> None:
        """One wave. It goes round the cases, so a limit that cuts it short leaves them even."""
        wanted = [(turn, job) for job in jobs for turn in range(self.ledger.count(job.variant, job.case), job.count)]
        wanted.sort(key=lambda entry: entry[0])
        self._planned += len(wanted)
        await each((job for _, job in wanted), lambda job: self._one_more(job.variant, job.case), at_once=self._at_once)

    async def collect(self, jobs: Iterable[Job]) -> None:
        """Do as much of these jobs as the store has for nothing."""

        async def from_store(job: Job) -> None:
            draws, failures = self._draws[job.variant, job.case], 0
            while draws.store_has_more and self.ledger.count(job.variant, job.case) < job.count:
                number = self.next_number(job.variant, job.case)
                try:
                    failure = await self._draw(job.variant, job.case, number, "stored")
                except NotStored:
                    draws.store_has_more = False
                else:
                    draws.taken.add(number)
                    failures = failures + 1 if failure else 0
                    draws.store_has_more &= failures < FAILURES_IN_A_ROW

        await each(jobs, from_store, at_once=self._at_once)

    async def recall(self, variant: str, case: str) -> None:
        """Find the traces behind scores that an earlier run handed on, to show them."""
        with contextlib.suppress(NotStored, SampleFailed):
            for observation in self.ledger.scored(variant, case):
                sample = await self._sample(variant, case, observation.number, "stored")
                if sample.scores == observation.scores:
                    self._draws[variant, case].samples[observation.number] = sample

    async def reach_models(self, variant: str, case: str) -> None:
        """One sample past the store, which finds a dead endpoint, a retired model or a new version."""
        for number in range(FAILURES_IN_A_ROW):
            try:
                await self._sample(variant, case, number, "live")
                return
            except SampleFailed as failure:
                problem = failure
        raise StorygateError(f"The models no longer give a usable answer: {problem}")

    async def write(self, variant: str, case: str, number: int, mode: Mode = "buy") -> Trace:
        """A trace that can be graded. The app runs once for it, however many ask."""

        async def run() -> Outcome:
            return await self.variants[variant].sample(case, number, gateway=self._gateway, mode=mode)

        outcome = await (self._written.get((variant, case, number), run) if mode == "buy" else run())
        trace = outcome.trace
        if failure := outcome.failure or self._flaw(case, trace):
            if isinstance(failure, SampleFailed) and trace.exchanges:
                self._draws[variant, case].unusable.append((trace.exchanges[-1].key, number))
            raise failure
        if PLACEHOLDER in trace.output and not trace.exchanges:
            raise StorygateError(
                f"At {variant}, the app answered case `{case}` from a cache of its own, so its model was never asked. "
                "Turn that cache off for storygate's runs, with a variable that `generate.env` lists."
            )
        return trace

    async def close(self) -> None:
        await self._written.finish()

    def _flaw(self, case: str, trace: Trace) -> SampleFailed | None:
        if len(trace.text) > MAX_OUTPUT_BYTES:
            return SampleFailed(f"the output was longer than {MAX_OUTPUT_BYTES:,} characters, the limit")
        if trace.text.strip() or (self._panel(case).expects_empty(self._pairings[case].case) and not trace.cut_off):
            return None
        return empty_output(trace.cut_off)

    def _panel(self, case: str) -> Panel:
        """A case that only head has may need head's axes."""
        return self._comparison.proposed_panel if self._pairings[case].ungated == "added" else self._comparison.panel

    async def _one_more(self, variant: str, case: str) -> None:
        draws = self._draws[variant, case]
        for _ in range(FAILURES_IN_A_ROW):
            draws.taken.add(number := self.next_number(variant, case))
            if (failure := await self._draw(variant, case, number, "buy")) is None:
                self._done += 1
                return self._comparison.options.progress(self._done, self._planned)
        if not draws.samples:  # the cause may be put right outside the repository, so the next run starts clean
            for key, number in draws.unusable:
                self._gateway.forget(key, number)
        raise StorygateError(
            f"Case `{case}` could not be scored at {variant}: {FAILURES_IN_A_ROW} outputs in a row failed. "
            f"The last time, {str(failure).rstrip('.')}. Fix that, or correct the case, and run again."
        )

    async def _draw(self, variant: str, case: str, number: int, mode: Mode) -> str | None:
        """Adds one observation to the ledger. Gives its failure, if it is one."""
        try:
            sample = await self._sample(variant, case, number, mode)
        except SampleFailed as failure:
            _log.info("At %s, sample %d of case `%s` failed: %s", variant, number, case, failure)
            self.ledger.add(Observation(variant=variant, case=case, number=number, failure=str(failure)))
            return str(failure)
        under_floor = await self._confirm_floors(variant, case, sample)
        _log.debug("At %s, sample %d of case `%s` scored %s", variant, number, case, sample.scores)
        draws, trace = self._draws[variant, case], sample.trace
        draws.samples[number] = sample
        draws.store_has_more &= not any(self._gateway.was_bought(one.key, number) for one in trace.exchanges)
        self.ledger.add(
            Observation(
                variant=variant,
                case=case,
                number=number,
                scores=sample.scores,
                origin=trace.origin,
                cut_off=trace.cut_off,
                under_floor=under_floor,
            )
        )
        return None

    async def _sample(self, variant: str, case: str, number: int, mode: Mode) -> Sample:
        trace = await self.write(variant, case, number, mode)
        try:
            grades = await self._panel(case).grade(self._pairings[case].case, trace, Sitting(mode=mode))
        except Refused as refusal:
            if variant != "base" and (floors := self._floors(case)):
                # Replacing this output would hide the very thing that the floor is for.
                raise StorygateError(
                    f"An output for case `{case}` can't be held to the floor of `{min(floors)}`, since {refusal}\n"
                    f"It begins: {trace.text[:300]}"
                ) from None
            raise
        return Sample(trace, grades)

    def _floors(self, case: str) -> dict[str, float]:
        """Those that can block this case."""
        if not self._comparison.has_baseline or self._pairings[case].ungated:
            return {}
        axes = self._comparison.ruler.axes
        return {name: axis.floor for name, axis in axes.items() if axis.floor and not axis.advisory}

    async def _confirm_floors(self, variant: str, case: str, sample: Sample) -> frozenset[str]:
        """The axes on which a second judging agrees that the sample is under the floor."""
        floors = self._floors(case)
        if not (low := {name for name, floor in floors.items() if sample.grades[name].score < floor}):
            return frozenset()
        self.unconfirmed += 1
        try:
            # Bought even for a stored output, or the one that matters most would be left out.
            second = await self._comparison.panel.grade(self._pairings[case].case, sample.trace, Sitting(turn=1))
        except (SampleFailed, LimitReached) as problem:
            if variant != "base" or isinstance(problem, LimitReached):
                raise StorygateError(
                    f"An output for case `{case}` scored under the floor of `{min(low)}`, "
                    f"and its second judging failed: {problem}."
                ) from None
            second = {}
        self.unconfirmed -= 1
        return frozenset(name for name in low & second.keys() if second[name].score < floors[name])
