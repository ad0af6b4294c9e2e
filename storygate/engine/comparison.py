"""Sets a run up: whose ruler, which generators, and whether anything changed. No model is called here."""

import asyncio
import difflib
from collections.abc import Awaitable, Iterable

from storygate.changes.git import GitError, Snapshot
from storygate.engine.options import Options
from storygate.engine.overrides import confined, overridden
from storygate.errors import StorygateError
from storygate.graders.grader import Grader
from storygate.hashing import digest
from storygate.result import SideName
from storygate.suite.cases import Case
from storygate.suite.load import NoConfig, Suite, load_suite
from storygate.suite.ruler import Ruler, fingerprint
from storygate.suite.text import beside
from storygate.targets.files import named_in, watched
from storygate.targets.generator import Generator
from storygate.targets.prompts import as_text

_LONGEST_DIFF = 100_000


async def all_of(work: Iterable[Awaitable[set[str]]]) -> list[set[str]]:
    """Waits for all, and raises the first one's failure first, so that the message doesn't depend on timing."""
    results = await asyncio.gather(*work, return_exceptions=True)
    if failures := [result for result in results if isinstance(result, BaseException)]:
        raise failures[0]
    return [result for result in results if isinstance(result, set)]


class Comparison:
    def __init__(self, base: Snapshot | None, head: Snapshot, config: str, options: Options) -> None:
        """Without `base`, head is measured alone."""
        self.path, self.options, self.compares = config, options, base is not None
        self.established, self.base_problem = _established(base, config)
        try:
            proposed = overridden(load_suite(head, config), options)
        except NoConfig:
            if self.established:
                raise StorygateError(f"This change deletes {config}. If the gate is meant to go, waive all.") from None
            raise
        self.proposed = confined(proposed, self.established) if options.untrusted else proposed
        self.suite = self.established or self.proposed
        self.config = self.suite.config
        self.ruler = Ruler(self.suite, self.proposed, base)
        self.head = Generator("head", head, self.suite.folder, self.proposed.config.generate, options.untrusted)
        at_base = Generator("base", base, self.suite.folder, self.config.generate, False) if base else None
        self.base = at_base if at_base and self._exists(at_base) else None
        self.generators = [generator for generator in (self.base, self.head) if generator]
        self._ruler_owner = at_base if at_base and self.established else self.head
        self.grader = Grader(self.ruler.axes, self.suite, lambda: self._ruler_owner.app)
        self.proposed_grader = Grader(self.ruler.proposed_axes, self.proposed, lambda: self.head.app)
        self.ruler_sha = fingerprint(self.suite)
        self.ruler_edited = self.compares and (not self.established or fingerprint(self.proposed) != self.ruler_sha)
        self.prompt_files: set[str] = set()
        self.idle_patterns: list[str] = []

    def _exists(self, generator: Generator) -> bool:
        """Has base anything to generate with? A new suite's command needs the files that it names or watches."""
        base = generator.snapshot
        if generator.entry:
            return base.read(generator.entry) is not None
        if self.established:
            return True
        line, folder = str(self.config.generate.command), self.suite.folder
        needed = named_in(self.head.snapshot, folder, line) or watched(base, folder, self.config.watch)
        return bool(needed) and needed <= base.blobs.keys()

    def cases(self, side: SideName) -> list[Case]:
        pairings = self.ruler.pairings if side == "head" else self.ruler.gated
        return [pairing.at(side) for pairing in pairings]

    async def prepare(self) -> None:
        # Score functions load first, so that their imports can be told from the generator's.
        ruler_files, proposed_files = await all_of(
            [
                self.grader.prepare(pairing.case for pairing in self.ruler.pairings if pairing.ungated != "added"),
                self.proposed_grader.prepare(self.proposed.cases),
            ]
        )
        if ruler_files or proposed_files:
            before, after = self.suite.snapshot.blobs, self.head.snapshot.blobs
            self.ruler_edited |= any(before.get(path) != after.get(path) for path in ruler_files | proposed_files)
            self.ruler_sha = digest(self.ruler_sha, {path: before.get(path) for path in ruler_files})
        await self._prepare_generators()
        if self.ruler_edited:
            await self.head.try_cases(self.proposed.cases)

    async def _prepare_generators(self) -> None:
        work = (generator.prepare(self.cases(generator.side)) for generator in self.generators)
        outcomes = dict(zip(self.generators, await asyncio.gather(*work, return_exceptions=True), strict=True))
        self.prompt_files = {path for files in outcomes.values() if isinstance(files, set) for path in files}
        if not all(generator.steady for generator in self.generators):
            self._add_watched()
        for generator, files in outcomes.items():
            if isinstance(files, set):  # a side that works gets its hash, which a waiver of the other's failure needs
                generator.seal([pairing.at(generator.side) for pairing in self.ruler.gated], self.prompt_files)
        for generator, problem in reversed(outcomes.items()):
            if isinstance(problem, StorygateError):
                raise StorygateError(f"{problem}{self._advice(generator)}")
            if isinstance(problem, BaseException):
                raise problem

    def _advice(self, failed: Generator) -> str:
        if failed is self.base:
            return "\nBase can't run, so nothing can be compared. A repair needs `waive all`."
        if {case.id for case in self.suite.cases} - {case.id for case in self.proposed.cases}:
            return (
                "\nCases that this change removes still run until it is merged. Remove them in a change of their own."
            )
        return ""

    def _add_watched(self) -> None:
        folder, snapshots = self.suite.folder, [generator.snapshot for generator in self.generators]
        for patterns in (self.config.watch, self.proposed.config.watch):
            self.prompt_files.update(*(watched(snapshot, folder, patterns) for snapshot in snapshots))
        self.idle_patterns = [
            pattern
            for pattern in self.proposed.config.watch
            if not pattern.startswith("!") and not any(watched(snapshot, folder, [pattern]) for snapshot in snapshots)
        ]
        if self.head.settings.command and not self.prompt_files:
            raise StorygateError(f"`watch` in {self.path} matches no file, so no edit would ever be checked. Fix it.")
        # These have their own hash, and a new rubric must not cost new outputs.
        sources = [suite.config.cases for suite in (self.suite, self.proposed)]
        self.prompt_files -= {self.path, *(beside(folder, source) for source in sources if isinstance(source, str))}

    @property
    def same_prompts(self) -> bool:
        return self.base is not None and self.base.prompt_sha == self.head.prompt_sha

    @property
    def changed(self) -> bool:
        taught = bool(self.ruler.newly_taught) or any(pairing.ungated for pairing in self.ruler.pairings)
        return self.options.force or self.ruler_edited or taught or not self.same_prompts

    def same_requests(self, case: Case) -> bool:
        """Is it known ahead that the edit doesn't reach this case?"""
        base, head = self.base, self.head
        if base is None or base.model != head.model or not (base.steady and head.steady):
            return self.same_prompts and head.settings.prompt is None
        if base.random or head.random:
            return self.same_prompts
        return base.rendered[case.id, 0] == head.rendered[case.id, 0]

    def prompt_diff(self) -> str:
        if (base := self.base) is None or self.same_prompts:
            return ""
        settings = [
            f"{sign}{name}: {value}"
            for name in ("model", "params", "command")
            if getattr(base.settings, name) != getattr(self.head.settings, name)
            for sign, value in (("-", getattr(base.settings, name)), ("+", getattr(self.head.settings, name)))
        ]
        return "\n".join([*settings, *self._text_diff(base)])[:_LONGEST_DIFF]

    def _text_diff(self, base: Generator) -> Iterable[str]:
        if base.steady and self.head.steady:
            for (case, number), before in base.rendered.items():
                if (after := self.head.rendered.get((case, number), before)) != before:
                    old, new = (as_text(messages).splitlines() for messages in (before, after))
                    return difflib.unified_diff(old, new, f"base ({case})", f"head ({case})", lineterm="")
            return []
        before_blobs, after_blobs = base.snapshot.blobs, self.head.snapshot.blobs
        edited = sorted(path for path in self.prompt_files if before_blobs.get(path) != after_blobs.get(path))
        return base.snapshot.diff(self.head.snapshot, edited[:50]).splitlines() if edited else []

    async def close(self) -> None:
        await asyncio.gather(*(generator.close() for generator in {*self.generators, self._ruler_owner}))


def _established(base: Snapshot | None, config: str) -> tuple[Suite | None, str | None]:
    """Base's suite, or else what is wrong with it. A failure of git is never taken for a missing config."""
    try:
        return load_suite(base, config) if base else None, None
    except GitError:
        raise
    except NoConfig:
        return None, None
    except StorygateError as error:
        return None, str(error)
