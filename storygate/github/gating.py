"""Takes every suite on one commit from a pending status to its last, whatever happens on the way."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Protocol

from storygate.changes.clone import Clone
from storygate.changes.git import Snapshot
from storygate.errors import StorygateError
from storygate.github.statuses import CommitStatus, context_of
from storygate.github.step import Step, failed
from storygate.result import Result
from storygate.suite.load import suite_name


@dataclass(frozen=True)
class GatedSuite:
    config: str
    name: str | None
    status: CommitStatus
    sides: tuple[Snapshot, Snapshot] | StorygateError  # base and head, or why the suite can't run


class Subject(Protocol):
    """What is gated: a pull request, or an entry of the merge queue."""

    sha: str

    def sides(self, clone: Clone) -> tuple[Snapshot, Snapshot]: ...

    def repeat_verdict(self, suite: GatedSuite) -> bool:
        """Report the suite's standing verdict, if that is all that this run is for."""

    def measure(self, suite: GatedSuite, base: Snapshot, head: Snapshot) -> Result: ...

    def publish(self, suite: GatedSuite, result: Result) -> Result:
        """Report a result, and give it back as the status is to show it."""


def name_clash(name: str | None, configs: list[str]) -> StorygateError:
    return StorygateError(
        f"{' and '.join(configs)} would share the status {context_of(name)}, so one could hide the other's verdict. "
        "Give each config its own `name`."
    )


def gate(step: Step, subject: Subject) -> None:
    with contextlib.ExitStack() as stack:
        suites = _suites(step, subject, stack)
        step.reports.expect([suite.config for suite in suites])
        if step.inputs.shard:  # the job that merges the shards speaks for them all
            for suite in suites:
                step.reports.add(_measure(subject, suite), step.job.links())
            return
        suites = [suite for suite in suites if not subject.repeat_verdict(suite)]
        try:
            for suite in suites:
                suite.status.begin()
            for suite in suites:
                suite.status.finish(subject.publish(suite, _measure(subject, suite)))
        except BaseException as error:
            for suite in suites:
                if suite.status.pending:
                    suite.status.finish(failed(error, suite.config, suite.name))
            raise


def _measure(subject: Subject, suite: GatedSuite) -> Result:
    if isinstance(suite.sides, StorygateError):
        return failed(suite.sides, suite.config, suite.name)
    try:
        return subject.measure(suite, *suite.sides).model_copy(update={"name": suite.name})
    except Exception as error:
        return failed(error, suite.config, suite.name)


def _suites(step: Step, subject: Subject, stack: contextlib.ExitStack) -> list[GatedSuite]:
    names: dict[str, str | None] = dict.fromkeys(step.inputs.configs)
    sides: tuple[Snapshot, Snapshot] | StorygateError
    try:
        clone = stack.enter_context(step.checkout())
        configs = step.configs(clone)
        try:
            sides = named_by = subject.sides(clone)
        except StorygateError as error:  # the checkout still tells which statuses to fail
            sides, named_by = error, (clone.repository.snapshot("HEAD"),) * 2
        names = {config: suite_name(*named_by, config) for config in configs}
    except StorygateError as error:
        sides, names = error, {step.inputs.configs[0]: None}

    sharing = defaultdict(list)
    for config, name in names.items():
        sharing[context_of(name).lower()].append(config)
    return [
        GatedSuite(
            config=config,
            name=names[config],
            status=CommitStatus(step.job, subject.sha, names[config]),
            sides=name_clash(names[config], [config, *others]) if others else sides,
        )
        for config, *others in sharing.values()
    ]
