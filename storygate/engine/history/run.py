"""One run of `storygate history`, from start to finish. Whatever goes wrong ends up among its errors."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from storygate.engine import notices
from storygate.engine.change import Change
from storygate.engine.comparison import Comparison
from storygate.engine.concealment import conceal_in
from storygate.engine.connect import connect, judge_of
from storygate.engine.deadline import deadline_from_now, what_was_reached
from storygate.engine.gate import describe
from storygate.engine.history.listing import estimate, list_commits
from storygate.engine.history.scoring import Outdated, Scoring
from storygate.engine.history.trees import Trees
from storygate.engine.history.walk import Span, Version, Walk
from storygate.engine.options import Options
from storygate.engine.prepare import sources_of, survey_of
from storygate.engine.suites import load_suites
from storygate.errors import LimitReached, Outage, StorygateError
from storygate.graders.panel import Panel
from storygate.history_result import History
from storygate.redaction import hide_environment
from storygate.result import Notice
from storygate.suite.ruler import Ruler, fingerprint


def score_history(span: Span, config: str, options: Options) -> History:
    started, history = time.monotonic(), History(config=config)

    async def run() -> None:
        async with _opened(span, history, options) as (today, trees):
            try:
                await _measure(span, history, today, trees)
            finally:
                await today.gateway.finish(keep_replies=bool(history.errors))
                history.spend = today.gateway.spend()
                history.warnings += notices.about_models(today.gateway)

    try:
        asyncio.run(run())
    except Exception as error:
        history.errors.append(describe(error))
    history.spend.seconds = time.monotonic() - started
    conceal_in(history)
    return history


def preview_history(span: Span, config: str, options: Options) -> tuple[History, str]:
    """The commits that would be scored, and an estimate of what that takes. No model is called."""
    history = History(config=config)

    async def score_nothing(version: Version) -> None:
        pass

    async def run() -> str:
        async with _opened(span, history, options) as (today, trees):
            walk = Walk(trees, config=config, score=score_nothing)
            try:
                async with asyncio.timeout(today.config.limits.timeout):
                    await walk.run(span)
            except TimeoutError as limit:
                raise StorygateError(what_was_reached(limit, today.config.limits)) from None
            list_commits(span, history, walk)
            conceal_in(history)
            return estimate(today, walk.runnable)

    return history, asyncio.run(run())


@asynccontextmanager
async def _opened(span: Span, history: History, options: Options) -> AsyncIterator[tuple[Comparison, Trees]]:
    """Today's ruler, as a comparison of today's tree with itself. That tree's own app is never run."""
    hide_environment()
    suites = load_suites(None, span.today, history.config, options)
    suite, source = suites.ruling, sources_of(None, suites, options)["head"]
    history.name, history.judge = suite.config.name, suite.config.judge.model if suite.config.judge else None
    ruler = Ruler(suite, suite, None)
    if not ruler.axes or not ruler.pairings:
        raise StorygateError(notices.ALL_WAITING)
    async with AsyncExitStack() as cleanup:
        cleanup.push_async_callback(source.close)
        gateway = connect(suites, options)
        cleanup.push_async_callback(gateway.close)
        panel = Panel(ruler.axes, suite=suite, source=source, judge=judge_of(suite, gateway))
        await panel.prepare([pairing.case for pairing in ruler.pairings])
        survey = survey_of(source, "head", ruler, suites, gateway)
        today = Comparison(
            options=options,
            suites=suites,
            ruler=ruler,
            ruler_sha=fingerprint(suite),
            ruler_edited=False,
            panel=panel,
            proposed_panel=panel,
            compares=True,
            surveys={"base": survey, "head": survey},
            change=Change(is_found=True),
            gateway=gateway,
        )
        trees = Trees(today)
        cleanup.push_async_callback(trees.close)
        yield today, trees


async def _measure(span: Span, history: History, today: Comparison, trees: Trees) -> None:
    deadline = deadline_from_now(today.config.limits)
    while True:
        scoring = Scoring(today, trees)
        walk = Walk(trees, config=history.config, score=scoring.score)
        try:
            stop = await _sample(span, today, walk=walk, scoring=scoring, deadline=deadline)
            break
        except Outdated:
            history.warnings.append(notices.NEW_VERSION)
            today.gateway.start_over()
    listed = list_commits(span, history, walk)
    for entry, version in zip(history.commits, listed, strict=True):
        if not version.problem:
            scoring.fill_in(entry, version)
    if walk.runnable:
        scoring.find_drift(history, walk.runnable[-1])
    if stop and scoring.drift_is_settled:
        history.warnings.append(Notice(kind="limit", message=f"Some commits have no verdict. {stop}"))
    elif stop:
        history.errors.insert(0, stop)


async def _sample(span: Span, today: Comparison, *, walk: Walk, scoring: Scoring, deadline: float | None) -> str | None:
    """Says what ended it early, if anything did."""
    try:
        async with asyncio.timeout_at(deadline):
            await walk.run(span)
            await scoring.compare(walk.runnable)
    except (LimitReached, TimeoutError) as limit:
        reached = what_was_reached(limit, today.config.limits)
        return f"{reached}. Raise the limit, or run again: finished samples are kept."
    except Outage as outage:
        return str(outage)
    finally:
        await scoring.sampler.close()
    return None
