"""One run from start to finish. Whatever goes wrong becomes a result with the verdict `error`."""

import asyncio
import os
import time
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from storygate.changes.git import Snapshot
from storygate.engine import notices
from storygate.engine.comparison import Comparison
from storygate.engine.options import Options
from storygate.errors import StorygateError
from storygate.redaction import hide, hide_environment, redact, redact_message
from storygate.result import CaseResult, Result, Side
from storygate.suite.load import suite_name


@dataclass(frozen=True)
class Preview:
    result: Result
    changed: bool
    comparison: Comparison


def check(base: Snapshot | None, head: Snapshot, config: str, options: Options, samples: int | None = None) -> Result:
    """Without `base`, head is measured alone. `samples` fixes the count for each case."""
    started, result = time.monotonic(), _blank(base, head, config)

    async def run() -> None:
        async with _prepared(base, head, result, options) as (comparison, deadline):
            if result.skipped_because is None:
                from storygate.engine.measure import measure

                await measure(comparison, result, deadline, samples)

    try:
        asyncio.run(run())
    except Exception as error:
        result.verdict = "error"
        result.errors.append(describe(error))
        result.name = result.name or suite_name(base or head, head, config)
    result.spend.seconds = time.monotonic() - started
    for told in result.warnings:
        told.message = redact_message(told.message)
    for failure in result.failures:
        failure.reason = redact_message(failure.reason)
    return result


def preview(base: Snapshot, head: Snapshot, config: str, options: Options) -> Preview:
    """Renders and compares the prompts, with no model call."""
    result = _blank(base, head, config)

    async def run() -> Preview:
        async with _prepared(base, head, result, options) as (comparison, _):
            return Preview(result, result.skipped_because is None, comparison)

    return asyncio.run(run())


def describe(error: BaseException) -> str:
    if isinstance(error, StorygateError | OSError):
        return redact_message(str(error))
    place = traceback.extract_tb(error.__traceback__)[-1]
    return redact_message(f"storygate crashed, which is a bug in it: {error!r} at {place.filename}:{place.lineno}.")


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
    base: Snapshot | None, head: Snapshot, result: Result, options: Options
) -> AsyncIterator[tuple[Comparison, float | None]]:
    comparison = Comparison(base, head, result.config, options)
    timeout = comparison.config.limits.timeout
    deadline = timeout and asyncio.get_running_loop().time() + timeout
    for config in (comparison.config, comparison.proposed.config):
        for model in filter(None, (config.generate, config.judge)):
            hide(os.environ.get(model.api_key_env or "", ""))
    try:
        try:
            async with asyncio.timeout_at(deadline):
                await comparison.prepare()
        except TimeoutError:
            raise StorygateError(
                f"limits.timeout ({timeout:g} s) was reached while the app's code was building prompts. Does it hang?"
            ) from None
        finally:
            _identify(comparison, result)
        _summarise(comparison, result)
        yield comparison, deadline
    finally:
        await comparison.close()


def _identify(comparison: Comparison, result: Result) -> None:
    result.name, result.ruler_sha = comparison.config.name, comparison.ruler_sha
    result.judge = comparison.config.judge.model if comparison.config.judge else None
    for side, generator in ((result.base, comparison.base), (result.head, comparison.head)):
        if side and generator:
            side.prompt_sha, side.model = generator.prompt_sha, generator.settings.model


def _summarise(comparison: Comparison, result: Result) -> None:
    ruler = comparison.ruler
    result.waiting = ruler.waiting
    if not comparison.changed:
        result.skipped_because = "No prompt changed."
    elif not ruler.pairings or not (ruler.axes or ruler.newly_taught or ruler.added):
        result.skipped_because = "Every axis or every case still waits for its lesson, so nothing can be graded."
    if result.skipped_because:
        result.verdict = "skipped"
        result.warnings += notices.about_files(comparison)
        return
    result.warnings += notices.about_suite(comparison)
    result.prompt_diff = redact(comparison.prompt_diff())
    result.cases = [
        CaseResult(id=pairing.case.id, fields=pairing.case.fields, ungated_because=pairing.ungated)
        for pairing in ruler.pairings
    ]
