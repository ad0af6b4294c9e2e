"""The edits that blame chooses among: those that reach the requests, grouped so that each revert still runs."""

import functools
import itertools
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from math import ceil

from storygate.changes.mixtures import Mixtures
from storygate.engine.change import find_change
from storygate.engine.comparison import Comparison
from storygate.engine.prepare import survey_of
from storygate.engine.suites import load_suites
from storygate.engine.survey import Survey
from storygate.engine.work import each
from storygate.errors import StorygateError
from storygate.result import Edit
from storygate.suite.text import read_text

Group = frozenset[int]  # places in `Mixtures.edits`
Outcomes = dict[Group, bool | None]  # whether reverting it changes a request. None when the app then doesn't run
MOST_GROUPS = 32  # a change with more edits is searched in runs of neighbours
_FEWEST_BLOCKS = 4
_MOST_PARTNERS = 4
_MOST_TREES = 48  # each starts the app. After that, a file whose edits don't run apart is one suspect
_TREES_AT_ONCE = 3
_GENERATE_BLOCK = re.compile(r"^generate:.*\n?(?:[ \t#].*\n?|\n)*", re.MULTILINE)
_log = logging.getLogger(__name__)


class Suspects:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._base, self._head = comparison.surveys["base"], comparison.surveys["head"]
        self.mixtures = Mixtures(self._base.variant.source.snapshot, self._head.variant.source.snapshot, self._paths())
        self._trees_tried = 0
        settings = self._lines_of_settings()
        # An edit to the ruler changes no request, so of the config only `generate` is searched.
        self.places = [
            place
            for place, edit in enumerate(self.mixtures.edits)
            if edit.file != comparison.suites.path or edit.line - (not edit.added) in settings
        ]

    def edits_in(self, group: Group) -> list[Edit]:
        return [self.mixtures.edits[place] for place in sorted(group)]

    async def groups(self, cases: Sequence[str]) -> list[Group]:
        """Each is tried alone on these cases, with no model call."""
        groups = self._first_groups()
        if len(groups) == 1:
            return groups
        try_reverting = functools.partial(self._reaches, head=await self._head.again(cases), cases=cases)
        outcomes: Outcomes = {}

        async def note_outcome(group: Group) -> None:
            outcomes[group] = await try_reverting(group)

        await each(groups, note_outcome, at_once=_TREES_AT_ONCE)
        while len(outcomes) > 1 and None in outcomes.values():
            if self._trees_tried >= _MOST_TREES:
                await note_outcome(self._take_broken_files(outcomes))
                break
            await _join_with_a_partner(outcomes, try_reverting)
        return sorted((group for group in outcomes if outcomes[group]), key=min)

    def _take_broken_files(self, outcomes: Outcomes) -> Group:
        """Takes out every group of the files whose edits don't run apart, and gives them as one."""
        files = {edit.file for group in outcomes if outcomes[group] is None for edit in self.edits_in(group)}
        taken = [group for group in outcomes if any(edit.file in files for edit in self.edits_in(group))]
        for group in taken:
            del outcomes[group]
        return frozenset().union(*taken)

    def _first_groups(self) -> list[Group]:
        """Too many edits are joined where their lines touch, which seldom splits a statement, and then in runs."""
        if len(self.places) <= MOST_GROUPS:
            return [frozenset([place]) for place in self.places]
        edits, blocks = self.mixtures.edits, [[self.places[0]]]
        for previous, place in itertools.pairwise(self.places):
            if edits[place].file != edits[previous].file or edits[place].line > edits[previous].line + 1:
                blocks.append([])
            blocks[-1].append(place)
        if len(blocks) < _FEWEST_BLOCKS:  # a prompt that was rewritten from top to bottom
            blocks = [[place] for place in self.places]
        by_file = [list(own) for _, own in itertools.groupby(blocks, key=lambda block: edits[block[0]].file)]
        if len(by_file) >= MOST_GROUPS:
            by_file = [blocks]
        size = ceil(len(blocks) / (MOST_GROUPS + 1 - len(by_file)))  # each file's last run may be a short one
        return [frozenset().union(*own[start : start + size]) for own in by_file for start in range(0, len(own), size)]

    def survey_without(self, group: Group, cleanup: AsyncExitStack) -> Survey:
        """Head without these edits, as one more variant. Its survey is not yet taken."""
        comparison, suites = self._comparison, self._comparison.suites
        source = replace(self._head.variant.source, label="a mixture of edits", snapshot=self.mixtures.without(group))
        if any(edit.file == suites.path for edit in self.edits_in(group)):
            mixed = load_suites(self._base.variant.source.snapshot, source.snapshot, suites.path, comparison.options)
            source = replace(source, settings=mixed.proposed.config.generate)
        cleanup.push_async_callback(source.close)
        return survey_of(source, "head", comparison.ruler, suites, comparison.gateway)

    async def _reaches(self, group: Group, *, head: Survey, cases: Sequence[str]) -> bool | None:
        """Whether reverting the group changes a request. None when the app then doesn't run."""
        if self.mixtures.breaks_python(group):
            return None
        self._trees_tried += 1
        try:
            async with AsyncExitStack() as cleanup:
                mixture = self.survey_without(group, cleanup)
                await mixture.take(cases)
                first = await mixture.glimpse(cases[0])
                if first.failure and first.is_whole and not (await head.glimpse(cases[0])).failure:
                    raise StorygateError(first.failure)
                return (await find_change(head, mixture, cases, most_samples=2)).is_found
        except StorygateError as problem:
            _log.info("Head doesn't run without the edits %s alone: %s", sorted(group), problem)
            return None

    def _paths(self) -> set[str]:
        base, head, suites = self._base.variant.source, self._head.variant.source, self._comparison.suites
        paths = {*self._base.file_hashes(), *self._head.file_hashes()}
        if head.settings.setup:  # any file may go into what it builds
            paths |= {*base.snapshot.blobs, *head.snapshot.blobs} - suites.files
        return paths | ({suites.path} if base.settings != head.settings else set())

    def _lines_of_settings(self) -> range:
        suites = self._comparison.suites
        text = read_text(suites.proposed.snapshot, suites.path) or ""
        start, end = found.span() if (found := _GENERATE_BLOCK.search(text)) else (0, len(text))
        return range(text.count("\n", 0, start) + 1, text.count("\n", 0, end - 1) + 2)


async def _join_with_a_partner(outcomes: Outcomes, try_reverting: Callable[[Group], Awaitable[bool | None]]) -> None:
    """Joins the first group that doesn't run alone with one that makes it run, or else with its nearest neighbour."""
    broken = min((group for group in outcomes if outcomes[group] is None), key=min)
    del outcomes[broken]
    nearest_first = sorted(outcomes, key=lambda other: abs(min(other) - min(broken)))
    # The other half of a pair, such as an `if` and its `endif`, most often fails alone too.
    candidates = sorted(nearest_first, key=lambda other: outcomes[other] is not None)
    partner, outcome = nearest_first[0], None
    for candidate in candidates[:_MOST_PARTNERS]:
        if (outcome := await try_reverting(broken | candidate)) is not None:
            partner = candidate
            break
    del outcomes[partner]
    outcomes[broken | partner] = outcome
