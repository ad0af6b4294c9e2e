"""The variety pass: the judge reads sets of one output per case, on each side."""

import asyncio
import contextlib
from collections.abc import Sequence
from statistics import fmean

from storygate.decide.ledger import ALL_CASES, Observation
from storygate.decide.planner import Job
from storygate.engine.comparison import Comparison
from storygate.engine.sampler import FAILURES_IN_A_ROW, Sampler
from storygate.engine.work import together
from storygate.errors import LimitReached, NotStored, SampleFailed, StorygateError
from storygate.graders.variety import opening, read_set
from storygate.result import VARIETY, VarietyResult, VarietySide

MOST_OPENINGS = 40  # a judge can't hold more in mind


class Sets:
    def __init__(self, comparison: Comparison, sampler: Sampler) -> None:
        settings, cases = comparison.config.variety_pass, comparison.cases
        if settings and settings.max_drop is not None and len(cases) == 1:
            raise StorygateError("Variety compares cases, so gating on it takes at least two. Add cases, or remove it.")
        self.problem: str | None = None  # why variety that only informs was not measured
        self._sampler, self._ledger, self._judge = sampler, sampler.ledger, comparison.panel.judge
        self._cases = _chosen(cases, comparison.change.unreached) if settings and len(cases) > 1 else []
        self._readings: dict[str, dict[int, VarietySide]] = {}

    async def inform(self) -> None:
        """One reading of each side, of outputs that the first wave has or is about to write."""
        numbers = {}
        for variant in self._sampler.variants if self._cases else []:
            at_hand = self._sampler.samples(variant, self._cases[0])
            numbers[variant] = min(at_hand, default=self._sampler.next_number(variant, self._cases[0]))
        try:
            await together(self._read(variant, number) for variant, number in numbers.items())
        except (SampleFailed, LimitReached) as problem:
            self.problem = str(problem)

    async def do(self, jobs: Sequence[Job]) -> None:
        """Readings of a gated variety."""
        work = []
        for job in jobs:
            scored = self._ledger.scored(job.variant, ALL_CASES)
            wanted, start = job.count - len(scored), scored[-1].number + 1 if scored else 0
            for offset in range(wanted):
                numbers = range(start + offset, start + wanted * FAILURES_IN_A_ROW, wanted)
                work.append(self._read_one_of(job.variant, numbers))
        await together(work)

    async def _read_one_of(self, variant: str, numbers: Sequence[int]) -> None:
        for number in numbers:
            try:
                return await self._read(variant, number)
            except SampleFailed as failure:
                problem = failure
        raise StorygateError(f"Variety could not be scored at {variant}: {problem}.")

    async def _read(self, variant: str, number: int) -> None:
        async def opening_of(case: str) -> str | None:
            has_failed = any(failed.number == number for failed in self._ledger.failed(variant, case))
            with contextlib.suppress(SampleFailed, NotStored):
                return opening(
                    (await self._sampler.write(variant, case, number, "stored" if has_failed else "buy")).text
                )
            return None

        texts = await asyncio.gather(*map(opening_of, self._cases))
        openings = dict(sorted((case, text) for case, text in zip(self._cases, texts, strict=True) if text))
        if self._judge is None or len(openings) < 2:
            raise SampleFailed("fewer than two outputs were written")
        reading = await read_set(self._judge, openings, number)
        self._readings.setdefault(variant, {})[number] = reading
        self._ledger.add(Observation(variant=variant, case=ALL_CASES, number=number, scores={VARIETY: reading.score}))

    def result(self) -> VarietyResult | None:
        """Each side's first reading, with the mean score of them all."""
        sides = {}
        for variant, readings in self._readings.items():
            score = fmean(self._ledger.scores(variant, ALL_CASES, VARIETY))
            sides[variant] = readings[min(readings)].model_copy(update={"score": score})
        return VarietyResult(base=sides.get("base"), head=sides["head"]) if "head" in sides else None


def _chosen(cases: Sequence[str], unreached: frozenset[str]) -> list[str]:
    """The cases that the change may reach come first. Each group is taken evenly from start to end."""
    chosen: list[str] = []
    for group in ([case for case in cases if case not in unreached], [case for case in cases if case in unreached]):
        count = min(len(group), MOST_OPENINGS - len(chosen))
        chosen += [group[index * len(group) // count] for index in range(count)]
    return chosen
