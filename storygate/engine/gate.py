"""One run from start to finish. Whatever goes wrong becomes a result with the verdict `error`."""

import asyncio
import logging
import time
import traceback
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from storygate.changes.git import Snapshot
from storygate.engine import notices
from storygate.engine.comparison import Comparison
from storygate.engine.concealment import conceal_in
from storygate.engine.deadline import deadline_from_now, what_was_reached
from storygate.engine.options import Options
from storygate.engine.prepare import prepare
from storygate.engine.prompt_diff import prompt_diff
from storygate.engine.suites import load_suites
from storygate.errors import StorygateError
from storygate.redaction import hide_environment, redact_message
from storygate.result import CaseResult, Result, Side
from storygate.suite.load import suite_name

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Preview:
    result: Result
    changed: bool
    comparison: Comparison


def check(base: Snapshot | None, head: Snapshot, config: str, options: Options, samples: int | None = None) -> Result:
    """Without `base`, head is measured alone. `samples` fixes the count for each case."""
    started, result = time.monotonic(), _blank(base, head, config)

    async def run() -> None:
        async with _prepared(base, head, result, options, will_sample=True) as (comparison, deadline):
            if result.skipped_because is None:
                from storygate.engine.measure import measure

                await measure(comparison, result, deadline=deadline, samples=samples)

    try:
        asyncio.run(run())
    except Exception as error:
        result.verdict = "error"
        result.errors.append(describe(error))
        result.name = result.name or suite_name(base or head, head, config)
    result.spend.seconds = time.monotonic() - started
    conceal_in(result)
    return result


def preview(base: Snapshot, head: Snapshot, config: str, options: Options) -> Preview:
    """Renders and compares the prompts, with no model call."""
    result = _blank(base, head, config)

    async def run() -> Preview:
        async with _prepared(base, head, result, options, will_sample=False) as (comparison, _):
            conceal_in(result)
            return Preview(result, result.skipped_because is None, comparison)

    return asyncio.run(run())


def describe(error: BaseException) -> str:
    if isinstance(error, StorygateError | OSError):
        return redact_message(str(error))
    _log.debug("The crash in full:", exc_info=error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return redact_message(
        f"storygate crashed, which is a bug in it: {error!r} at {place.filename}:{place.lineno}. "
        "--verbose shows the traceback."
    )


def _blank(base: Snapshot | None, head: Snapshot, config: str) -> Result:
    hide_environment()
    return Result(
        verdict="error",
        command="check" if base else "eval",
        config=config,
        base=base and Side(commit=base.commit, dirty=base.dirty),
        head=Side(commit=head.commit, dirty=head.dirty),
    )


@asynccontextmanager
async def _prepared(
    base: Snapshot | None, head: Snapshot, result: Result, options: Options, *, will_sample: bool
) -> AsyncIterator[tuple[Comparison, float | None]]:
    suites = load_suites(base, head, result.config, options)
    config = suites.ruling.config
    result.name, result.judge = config.name, config.judge.model if config.judge else None
    deadline = deadline_from_now(config.limits)
    async with AsyncExitStack() as cleanup:
        try:
            async with asyncio.timeout_at(deadline):
                comparison = await prepare(
                    base, suites, options, result=result, cleanup=cleanup, will_sample=will_sample
                )
                await _summarise(comparison, result)
        except TimeoutError as limit:
            reached = what_was_reached(limit, config.limits)
            raise StorygateError(f"{reached} while the app's code was building prompts. Does it hang?") from None
        yield comparison, deadline


async def _summarise(comparison: Comparison, result: Result) -> None:
    ruler, surveys = comparison.ruler, comparison.surveys
    result.waiting = ruler.waiting
    if comparison.options.format_1_hashes:
        from storygate.engine.release_0_1 import add_format_1_hashes

        await add_format_1_hashes(comparison, result)
    if not comparison.needs_a_run:
        result.skipped_because = notices.why_skipped(comparison)
    elif not ruler.pairings or not (ruler.axes or ruler.newly_taught or ruler.added):
        result.skipped_because = notices.ALL_WAITING
    if result.skipped_because:
        result.verdict = "skipped"
        result.warnings += notices.about_files(comparison)
        return
    result.warnings += notices.about_suite(comparison)
    if comparison.has_baseline and comparison.change.is_found:
        result.prompt_diff = await prompt_diff(surveys["base"], surveys["head"], comparison.change)
    result.cases = [
        CaseResult(id=pairing.case.id, fields=pairing.case.fields, ungated_because=pairing.ungated)
        for pairing in ruler.pairings
    ]
