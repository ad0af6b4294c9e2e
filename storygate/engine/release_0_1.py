"""The prompt hashes that release 0.1 gave. The waivers and tallies in its comments are filed under them."""

from dataclasses import replace

from storygate.engine.comparison import Comparison
from storygate.engine.survey import RANDOM_RENDERS, Survey
from storygate.hashing import digest
from storygate.result import Result
from storygate.targets.files import named_in
from storygate.targets.imports import with_imports


async def add_format_1_hashes(comparison: Comparison, result: Result) -> None:
    surveys = comparison.surveys
    by_files = [survey for survey in surveys.values() if not survey.is_exact and not survey.variant.source.settings.app]
    files: set[str] = set()
    for survey in surveys.values() if by_files else ():
        files |= await _prompt_files(survey) - comparison.suites.files
    for name, survey in surveys.items():
        if side := result.side(name):
            side.format_1_sha = await _hash(survey, comparison.cases, files)


async def _hash(survey: Survey, case_ids: list[str], files: set[str]) -> str:
    source = survey.variant.source
    settings, cases = source.settings, [survey.variant.cases[case] for case in case_ids]
    if survey.is_exact:
        numbers = range(RANDOM_RENDERS if survey.is_random else 1)
        traces = [(await survey.probe(case, number)).trace for case in cases for number in numbers]
        made_from: object = [trace.exchanges[0].request.messages for trace in traces]
    else:
        blobs = {path: source.snapshot.blobs[path] for path in files if path in source.snapshot.blobs}
        made_from = (digest(survey.settings(), blobs), [case.fields for case in cases])
    return digest(made_from, None if settings.command else (settings.model, settings.params, settings.api_base))


async def _prompt_files(survey: Survey) -> set[str]:
    source = survey.variant.source
    settings, snapshot = source.settings, source.snapshot
    if settings.command:
        files = with_imports(snapshot, named_in(snapshot, source.folder, settings.command))
    elif settings.pipeline:  # only what its import reads, so it takes a process that has run nothing
        unused = replace(source)
        try:
            await unused.code.load(settings.pipeline)
            files = with_imports(snapshot, unused.code.opened_files("grade"))
        finally:
            await unused.close()
    else:
        files = survey.variant.target.opened_files()
    return files | survey.files.watched()
