"""Draws samples: writes an output, grades it at once, and replaces the ones that fail."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable, Sequence

from storygate.engine.comparison import Comparison
from storygate.engine.pool import Pool
from storygate.errors import LimitReached, NotStored, Outage, SampleFailed, StorygateError
from storygate.gateway.client import Client, Mode
from storygate.graders.grader import Grader
from storygate.graders.judge import Judge
from storygate.hashing import digest
from storygate.result import Grade, Output
from storygate.suite.cases import Case
from storygate.suite.preset import critic

FAILURES_IN_A_ROW = 4


async def together(work: Iterable[Awaitable[object]]) -> None:
    """An error stops the rest. A limit doesn't, because what is in flight is paid for."""
    limits: list[LimitReached] = []

    async def up_to_the_limit(job: Awaitable[object]) -> None:
        try:
            await job
        except LimitReached as limit:
            limits.append(limit)

    try:
        async with asyncio.TaskGroup() as group:
            for job in work:
                group.create_task(up_to_the_limit(job))
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    if limits:
        raise limits[0]


class Sampler:
    def __init__(self, comparison: Comparison, client: Client) -> None:
        self.comparison, self.client = comparison, client
        self.under_floor: set[tuple[str, str]] = set()  # axis and case, at head
        self.unconfirmed = 0  # outputs under a floor that wait for their second judging
        self.judge = self.judge_of(comparison.grader)
        self._done = self._planned = 0
        # Bounding whole samples keeps judging abreast of writing, so a broken judge is found early.
        self._in_progress = asyncio.Semaphore(comparison.config.limits.concurrency)

    def judge_of(self, grader: Grader) -> Judge | None:
        config = grader.suite.config
        return Judge(self.client, config.judge, critic(config.preset)) if config.judge else None

    async def grade(self, grader: Grader, case: Case, text: str, mode: Mode = "any") -> dict[str, Grade]:
        return await grader.grade(self.judge_of(grader), case, text, mode)

    async def each(self, pools: Sequence[Pool], work: Callable[[Pool], Awaitable[object]]) -> None:
        async def bounded(pool: Pool) -> None:
            async with self._in_progress:
                await work(pool)

        await together(map(bounded, pools))

    async def collect(self, pools: Sequence[Pool], most: int) -> None:
        """Take what the store has for nothing."""

        async def from_store(pool: Pool) -> None:
            with contextlib.suppress(NotStored, SampleFailed):
                for number in pool.unused():
                    if len(pool.scores) >= most:
                        return
                    await self._draw(pool, number, "stored")

        await self.each(pools, from_store)

    async def recall(self, pools: Sequence[Pool]) -> None:
        """Find the outputs behind carried scores, to show them."""

        async def from_store(pool: Pool) -> None:
            with contextlib.suppress(NotStored, SampleFailed):
                for number, scores in pool.scores.items():
                    output, origin = await self._sample(pool, number, "stored")
                    if _scores(output) == scores:
                        pool.outputs[number], pool.origins[number] = output, origin

        await self.each(pools, from_store)

    async def fill(self, targets: Sequence[tuple[Pool, int]]) -> None:
        """One wave. Rounds go in order, so a limit that cuts it short leaves the cases even."""
        wanted = [(turn, pool) for pool, target in targets for turn in range(len(pool.scores), target)]
        self._planned += len(wanted)
        await self.each([pool for _, pool in sorted(wanted, key=lambda job: job[0])], self._one_more)

    async def _one_more(self, pool: Pool) -> None:
        for _ in range(FAILURES_IN_A_ROW):
            pool.claimed.add(number := next(pool.unused()))
            try:
                await self._draw(pool, number, "any")
            except SampleFailed as failure:
                pool.failures[number] = str(failure)
                if isinstance(failure, Outage):
                    pool.outages.add(number)
            else:
                self._done += 1
                return self.comparison.options.progress(self._done, self._planned)
        raise StorygateError(
            f"Case `{pool.case.id}` could not be scored at {pool.generator.side}: {FAILURES_IN_A_ROW} outputs in a row "
            f"failed. The last time, {pool.failures[number].rstrip('.')}."
        )

    def _grader(self, pool: Pool) -> Grader:
        """A case that only head has may need head's axes."""
        return self.comparison.proposed_grader if pool.pairing.ungated == "added" else self.comparison.grader

    async def _sample(self, pool: Pool, number: int, mode: Mode) -> tuple[Output, str]:
        written = await pool.generator.write(self.client, pool.case, number, mode)
        grader = self._grader(pool)
        judge = self.judge if grader is self.comparison.grader else self.judge_of(grader)
        output = Output(
            id=f"o{digest(pool.case.id, written.text)[:11]}",  # a spreadsheet would take 1234e5 for a number
            side=pool.generator.side,
            case=pool.case.id,
            number=number,
            text=written.text,
            cut_off=written.cut_off,
            usage=written.usage,
            grades=await grader.grade(judge, pool.pairing.case, written.text, mode),
        )
        return output, written.origin

    async def _draw(self, pool: Pool, number: int, mode: Mode) -> None:
        output, origin = await self._sample(pool, number, mode)
        if self.comparison.base and output.side == "head" and not pool.pairing.ungated:
            await self._watch_floors(pool, output)
        pool.scores[number], pool.outputs[number], pool.origins[number] = _scores(output), output, origin

    async def _watch_floors(self, pool: Pool, output: Output) -> None:
        grader = self.comparison.grader

        def under(grades: dict[str, Grade]) -> set[str]:
            return {name for name, axis in grader.axes.items() if axis.floor and grades[name].score < axis.floor}

        if low := under(output.grades):
            self.unconfirmed += 1
            try:
                # Bought even for a stored output, or the one that matters most would be left out.
                second = await grader.grade(self.judge, pool.pairing.case, output.text, "any", turn=1)
            except (SampleFailed, LimitReached) as problem:
                # Replacing this output would hide the very thing that the floor is for.
                raise StorygateError(
                    f"An output for case `{output.case}` scored under the floor of `{min(low)}`, "
                    f"and its second judging failed: {problem}."
                ) from None
            self.unconfirmed -= 1
            self.under_floor |= {(name, output.case) for name in low & under(second)}

    async def reach_models(self, pool: Pool) -> None:
        """One sample past the store, which finds a dead endpoint, a retired model or a new version."""
        for number in range(FAILURES_IN_A_ROW):
            try:
                await self._sample(pool, number, "live")
                return
            except SampleFailed as failure:
                problem = failure
        raise StorygateError(f"The models no longer give a usable answer: {problem}")


def _scores(output: Output) -> dict[str, float]:
    return {name: grade.score for name, grade in output.grades.items()}
