"""Sets a run up, as far as that can go with no key and no model call."""

import asyncio
import functools
from collections.abc import Mapping
from contextlib import AsyncExitStack

from storygate.changes.git import Snapshot
from storygate.engine.change import Change, find_change
from storygate.engine.comparison import Comparison, identify
from storygate.engine.connect import connect, judge_of
from storygate.engine.head_start import take_a_head_start
from storygate.engine.options import Options
from storygate.engine.suites import Suites
from storygate.engine.survey import PROBES_AT_ONCE, Survey
from storygate.engine.work import all_of, each
from storygate.errors import MissingFunction, StorygateError
from storygate.gateway.gateway import Gateway
from storygate.graders.panel import Panel
from storygate.hashing import digest
from storygate.result import Result, SideName
from storygate.suite.ruler import Ruler, fingerprint
from storygate.suite.text import beside
from storygate.targets.files import named_in, watched
from storygate.targets.kinds import make_target
from storygate.targets.sources import SourceFiles
from storygate.targets.target import Source
from storygate.targets.variant import Variant


async def prepare(
    base: Snapshot | None,
    suites: Suites,
    options: Options,
    *,
    result: Result,
    cleanup: AsyncExitStack,
    will_sample: bool,
) -> Comparison:
    """`result` gets each hash as soon as it is known, since a waiver of a later failure needs them."""
    ruling, proposed = suites.ruling, suites.proposed
    result.ruler_sha = fingerprint(ruling)
    ruler = Ruler(ruling, proposed, base)
    sources = sources_of(base, suites, options)
    for source in sources.values():
        cleanup.push_async_callback(source.close)
    gateway = connect(suites, options)
    cleanup.push_async_callback(gateway.close)

    ruler_source = sources["base" if suites.established else "head"]
    panel = Panel(ruler.axes, suite=ruling, source=ruler_source, judge=judge_of(ruling, gateway))
    proposed_panel = Panel(
        ruler.proposed_axes, suite=proposed, source=sources["head"], judge=judge_of(proposed, gateway)
    )
    ruler_files, proposed_files = await all_of(
        [
            panel.prepare([pairing.case for pairing in ruler.pairings if pairing.ungated != "added"]),
            proposed_panel.prepare(proposed.cases),
        ]
    )
    before = {path: ruling.snapshot.blobs.get(path) for path in ruler_files - suites.files}
    after = {path: proposed.snapshot.blobs.get(path) for path in proposed_files - suites.files}
    # By contents alone, since a moved folder is no edit.
    same_files = sorted(map(str, before.values())) == sorted(map(str, after.values()))
    same_ruler = bool(suites.established) and fingerprint(proposed) == result.ruler_sha and same_files
    if before:
        result.ruler_sha = digest(result.ruler_sha, before)

    if "base" in sources and not can_generate(sources["base"], suites):
        del sources["base"]
    if will_sample:
        take_a_head_start(sources, gateway)
    surveys = {side: survey_of(source, side, ruler, suites, gateway) for side, source in sources.items()}
    cases = [pairing.case.id for pairing in ruler.gated]
    surveys = await _take(surveys, suites, result, cases)
    if base and not same_ruler and not surveys["head"].is_opaque:  # head's own cases have to work once merged
        await each(proposed.cases, surveys["head"].probe, at_once=PROBES_AT_ONCE)
    change = Change(is_found=True)
    if "base" in surveys:
        most = ruling.config.gate.samples.bounds(len(cases))[1]
        change = await find_change(surveys["base"], surveys["head"], cases, most_samples=most)
    return Comparison(
        options=options,
        suites=suites,
        ruler=ruler,
        ruler_sha=result.ruler_sha,
        ruler_edited=base is not None and not same_ruler,
        panel=panel,
        proposed_panel=proposed_panel,
        compares=base is not None,
        surveys=surveys,
        change=change,
        gateway=gateway,
    )


def survey_of(source: Source, side: SideName, ruler: Ruler, suites: Suites, gateway: Gateway) -> Survey:
    """Not yet taken. `side` says whose version of the cases it gets."""
    pairings = ruler.pairings if side == "head" else ruler.gated
    variant = Variant(target=make_target(source), cases={pairing.case.id: pairing.at(side) for pairing in pairings})
    watch = [suites.ruling.config.watch, suites.proposed.config.watch]
    return Survey(variant, files=SourceFiles(variant, watch=watch, ruler_files=suites.files), gateway=gateway)


def sources_of(base: Snapshot | None, suites: Suites, options: Options) -> dict[SideName, Source]:
    source = functools.partial(Source, model_is_fixed=bool(options.gen_models))
    ruling, proposed = suites.ruling, suites.proposed
    sources: dict[SideName, Source] = {}
    if base:
        # A config that base doesn't have is head's, and no more trusted in base's tree.
        untrusted = options.untrusted and not suites.established
        sources["base"] = source(
            label="base", snapshot=base, folder=ruling.folder, settings=ruling.config.generate, untrusted=untrusted
        )
    sources["head"] = source(
        label="head",
        snapshot=proposed.snapshot,
        folder=proposed.folder,
        settings=proposed.config.generate,
        untrusted=options.untrusted,
    )
    return sources


def can_generate(base: Source, suites: Suites) -> bool:
    """Whether base may have anything to generate with. A new suite's command needs the files that it names."""
    settings = base.settings
    if settings.entry:
        return bool(settings.setup) or base.snapshot.read(beside(base.folder, settings.entry)) is not None
    if suites.established:
        return True
    needed = named_in(suites.proposed.snapshot, base.folder, str(settings.command))
    needed = needed or watched(base.snapshot, base.folder, suites.proposed.config.watch)
    return bool(needed) and needed <= base.snapshot.blobs.keys()


async def _take(
    surveys: Mapping[SideName, Survey], suites: Suites, result: Result, cases: list[str]
) -> dict[SideName, Survey]:
    """The surveys that could be taken. Head's failure comes first, so that the message doesn't depend on timing."""

    async def take(side: SideName) -> None:
        await surveys[side].take()
        require_a_view(surveys[side], suites)
        if identity := result.side(side):
            identify(identity, surveys[side], cases)

    problems = dict(zip(surveys, await asyncio.gather(*map(take, surveys), return_exceptions=True), strict=True))
    if problem := problems["head"]:
        removes_cases = {case.id for case in suites.ruling.cases} - {case.id for case in suites.proposed.cases}
        advice = "\nCases that this change removes still run until it is merged. Remove them in a change of their own."
        raise StorygateError(f"{problem}{advice}") if isinstance(problem, StorygateError) and removes_cases else problem
    if problem := problems.get("base"):
        if not isinstance(problem, StorygateError):
            raise problem
        if suites.established or not is_new_at_head(problem, surveys["base"].variant.source):
            raise StorygateError(f"{problem}\nBase can't run, so nothing can be compared. A repair needs `waive all`.")
        return {"head": surveys["head"]}
    return dict(surveys)


def is_new_at_head(problem: StorygateError, base: Source) -> bool:
    """Whether a new suite failed at base only because its function comes with the same change."""
    entry = base.settings.entry
    has_no_file = entry is not None and base.snapshot.read(beside(base.folder, entry)) is None
    return isinstance(problem, MissingFunction) or has_no_file


def require_a_view(survey: Survey, suites: Suites) -> None:
    """Code whose requests can't be seen would be skipped whatever its prompts became."""
    source = survey.variant.source
    settings = source.settings
    if not survey.is_opaque or not settings.calls_models_itself:
        return
    from storygate.targets.runtime.host import BYPASS_FIX

    first = survey.first_glimpse(next(iter(survey.variant.cases)))
    unseen = f"At {source.label}, `{settings.app or settings.command}` made no model call through the recorder."
    if settings.app:
        raise StorygateError(
            f"{unseen} {BYPASS_FIX} If the app needs a setting to call its model, list it in `env`. "
            "Turn the cache off, if it keeps replies in one."
        )
    if source.model_is_fixed:
        raise StorygateError(f"{unseen} So --gen-model can't replace its model.")
    if any(axis.sees for axis in suites.proposed.config.axes.values()):
        raise StorygateError(f"{unseen} So `sees: request` has nothing to show the judge. Remove it.")
    if not suites.ruling.config.watch and not suites.proposed.config.watch:
        failed = f"\n{first.failure}" if first and first.failure else ""
        raise StorygateError(f"{unseen} So it needs `watch`, to list the files that its prompts come from.{failed}")
    if source.label == "head" and not survey.file_hashes():
        raise StorygateError(f"`watch` in {suites.path} matches no file, so no edit would ever be checked. Fix it.")
