"""The change as a reviewer reads it: the first request that differs, or else the edited files."""

import itertools

from storygate.engine.change import Change
from storygate.engine.survey import Survey
from storygate.targets.transcript import whole_request

_LONGEST_DIFF = 1_000_000
_MOST_FILES = 50


async def prompt_diff(base: Survey, head: Survey, change: Change) -> str:
    lines = await _of_requests(base, head, *change.example) if change.example else []
    return "\n".join(lines or _of_sources(base, head, change.edited_files))[:_LONGEST_DIFF]


async def _of_requests(base: Survey, head: Survey, case: str, number: int) -> list[str]:
    before, after = [(await side.probe(side.variant.cases[case], number)).trace.exchanges for side in (base, head)]
    shared = {exchange.key for exchange in before} & {exchange.key for exchange in after}
    old, new = ([whole_request(one.request) for one in side if one.key not in shared] for side in (before, after))
    for old_text, new_text in itertools.zip_longest(old, new, fillvalue=""):
        if hunks := head.variant.source.snapshot.repository.diff_texts(old_text, new_text):
            return [f"--- base ({case})", f"+++ head ({case})", hunks]
    return []


def _of_sources(base: Survey, head: Survey, files: list[str]) -> list[str]:
    before, after = base.variant.source, head.variant.source
    old, new = (source.settings.model_dump(mode="json") for source in (before, after))
    lines = []
    for name in old:
        if old[name] != new[name]:
            lines += [f"-{name}: {old[name]}", f"+{name}: {new[name]}"]
    return lines + (before.snapshot.diff(after.snapshot, files[:_MOST_FILES]).splitlines() if files else [])
