"""Whether head's requests differ from base's, and in which cases. Files decide only what the requests can't."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from storygate.engine.survey import PROBES_AT_ONCE, RANDOM_RENDERS, Survey
from storygate.engine.work import each

SampleId = tuple[str, int]  # a case and a sample's number
_MOST_UNSTEADY = 8  # differences that turn out to be chance, before the files are left to decide
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Change:
    is_found: bool
    basis: str = ""  # what "no change" rests on
    example: SampleId | None = None  # one that differs
    reached: frozenset[str] = frozenset()  # the cases known to be reached
    unreached: frozenset[str] = frozenset()  # those known not to be. The rest show it when they are sampled
    edited_files: list[str] = field(default_factory=list)


async def find_change(base: Survey, head: Survey, cases: Sequence[str], *, most_samples: int) -> Change:
    files = _edited(base.file_hashes(), head.file_hashes())
    locks = _edited(base.lock_hashes(), head.lock_hashes())
    sources_differ = bool(files or locks) or base.settings() != head.settings()
    if base.is_opaque or head.is_opaque:
        same_tree = base.variant.source.snapshot.tree_hash == head.variant.source.snapshot.tree_hash
        change = Change(
            is_found=sources_differ or base.is_opaque != head.is_opaque,
            basis=f"Its requests can't be seen, and {_unchanged_files(head)}",
            reached=frozenset(() if same_tree else cases),
        )
    elif base.is_exact and head.is_exact:
        change = await _compare_requests(base, head, cases, sources_differ=sources_differ)
    else:
        change = await _compare_traces(base, head, cases, sources_differ=sources_differ, most_samples=most_samples)
    _log.info("Prompts changed: %s. First difference: %s. Edited files: %s", change.is_found, change.example, files)
    return replace(change, edited_files=files)


async def _compare_requests(base: Survey, head: Survey, cases: Sequence[str], *, sources_differ: bool) -> Change:
    is_random = base.is_random or head.is_random
    numbers = range(RANDOM_RENDERS if is_random else 1)
    differing = await _differing(base, head, [(case, number) for number in numbers for case in cases])
    if not differing:
        return Change(is_found=False, basis=f"{_every_case(cases)} makes the same request at base and at head.")
    example = await _first_steady(base, head, differing)
    reached = frozenset(case for case, _ in differing)
    return Change(
        is_found=example is not None or sources_differ,
        basis=f"The requests differ from run to run by themselves, and {_unchanged_files(head)}",
        example=example,
        reached=reached,
        unreached=frozenset() if is_random else frozenset(cases) - reached,
    )


async def _compare_traces(
    base: Survey, head: Survey, cases: Sequence[str], *, sources_differ: bool, most_samples: int
) -> Change:
    samples = [(case, 0) for case in cases]
    differing = await _differing(base, head, samples)
    is_whole = not differing and base.is_whole and head.is_whole
    if is_whole and sources_differ:
        # An edit may show only after certain replies, so every stored sample is replayed.
        for number in range(1, most_samples):
            await base.glimpse_all([case for case, _ in samples], number)
            samples = [(case, number) for case, _ in samples if (await base.glimpse(case, number)).is_whole]
            if not samples or (differing := await _differing(base, head, samples)):
                break
    if example := await _first_steady(base, head, differing):
        return Change(is_found=True, example=example)
    if is_whole and not differing:
        return Change(
            is_found=False, basis=f"{_every_case(cases)} replays alike from the store, final output included."
        )
    basis = f"No request differs as far as the app can be followed without a model, and {_unchanged_files(head)}"
    return Change(is_found=sources_differ, basis=basis)


async def _differing(base: Survey, head: Survey, samples: Sequence[SampleId]) -> list[SampleId]:
    found = set()

    async def compare(sample: SampleId) -> None:
        if await base.glimpse(*sample) != await head.glimpse(*sample):
            found.add(sample)

    await each(samples, compare, at_once=PROBES_AT_ONCE)
    return [sample for sample in samples if sample in found]


async def _first_steady(base: Survey, head: Survey, differing: Sequence[SampleId]) -> SampleId | None:
    """A difference is the change's doing only when each side repeats itself."""
    for sample in differing[:_MOST_UNSTEADY]:
        if await base.repeats(*sample) and await head.repeats(*sample):
            return sample
    return None


def _edited(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return sorted(path for path in before | after if before.get(path) != after.get(path))


def _every_case(cases: Sequence[str]) -> str:
    return "The one case" if len(cases) == 1 else f"Each of the {len(cases)} cases"


def _unchanged_files(survey: Survey) -> str:
    count = len(survey.file_hashes() | survey.lock_hashes())
    return f"no file that the code loads, opens or names, no lock file and no watched file changed ({count} in all)."
