"""Finds the two suites of a run: base's, which holds the ruler, and the one that head proposes."""

import os
import posixpath
from dataclasses import dataclass

from storygate.changes.git import GitError, Snapshot
from storygate.engine.options import Options
from storygate.engine.overrides import confined, overridden
from storygate.errors import StorygateError
from storygate.redaction import conceal, conceal_address, hide
from storygate.suite.load import NoConfig, Suite, load_suite, suite_name
from storygate.suite.text import beside


@dataclass(frozen=True, kw_only=True)
class Suites:
    path: str  # of head's config
    proposed: Suite
    established: Suite | None  # None when base has no valid config
    base_path: str
    base_problem: str | None = None  # what is wrong with base's config, when it has one

    @property
    def ruling(self) -> Suite:
        return self.established or self.proposed

    @property
    def files(self) -> set[str]:
        """The configs and their files of cases."""
        files = {self.path, self.base_path}
        for suite in (self.ruling, self.proposed):
            if isinstance(suite.config.cases, str):
                files.add(beside(suite.folder, suite.config.cases))
        return files


def load_suites(base: Snapshot | None, head: Snapshot, path: str, options: Options) -> Suites:
    """Without `base`, head's suite rules."""
    base_path, established, base_problem = path, None, None
    if base and (found := _path_at_base(base, head, path)):
        base_path = found
        try:
            established = overridden(load_suite(base, found), options)
        except GitError:  # never taken for a fault of the config
            raise
        except StorygateError as error:
            base_problem = str(error)
    try:
        proposed = overridden(load_suite(head, path), options)
    except NoConfig:
        if established:
            raise StorygateError(f"This change deletes {path}. If the gate is meant to go, waive all.") from None
        raise
    if options.untrusted:
        proposed = confined(proposed, established)
    for suite in filter(None, (established, proposed)):
        _hide_secrets(suite)
    return Suites(path=path, proposed=proposed, established=established, base_path=base_path, base_problem=base_problem)


def _path_at_base(base: Snapshot, head: Snapshot, path: str) -> str | None:
    """Where base has this config. Moving it must not shake off base's ruler, even with enough edits to fool git."""
    if base.read(path) is not None:
        return path
    if moved_from := base.renames(head).get(path):
        return moved_from
    for gone in sorted(base.blobs.keys() - head.blobs.keys()):
        same_file_name = posixpath.basename(gone) == posixpath.basename(path)
        if same_file_name and suite_name(base, base, gone) == suite_name(head, head, path):
            return gone
    return None


def _hide_secrets(suite: Suite) -> None:
    generate = suite.config.generate
    for route in filter(None, (generate, suite.config.judge, *generate.endpoints.values())):
        hide(os.environ.get(route.api_key_env or "", ""))
        conceal_address(route.api_base or "")
    for name in generate.env:
        conceal(os.environ.get(name, ""))
