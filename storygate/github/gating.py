"""Takes every suite on one commit from a pending status to its last, whatever happens on the way."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass
from typing import Protocol

from storygate.changes.clone import Clone
from storygate.changes.git import Snapshot
from storygate.decide.waivers import axes_in_doubt
from storygate.errors import StorygateError
from storygate.github.combined import CombinedStatus
from storygate.github.statuses import CommitStatus, context_of, read_statuses
from storygate.github.step import Step, failed
from storygate.github.suites import gated_configs, shares_one_status
from storygate.result import Result
from storygate.suite.load import suite_name


@dataclass(frozen=True)
class GatedSuite:
    config: str
    name: str | None
    status: CommitStatus
    sides: tuple[Snapshot, Snapshot] | StorygateError  # base and head, or why the suite can't run
    members: list[str]  # of the combined status that this suite is part of, if there is one


class Subject(Protocol):
    """What is gated: a pull request, or an entry of the merge queue."""

    sha: str

    def sides(self, clone: Clone) -> tuple[Snapshot, Snapshot]: ...

    def repeat_verdict(self, suite: GatedSuite) -> bool:
        """Report the suite's standing verdict, if that is all that this run is for."""

    def measure(self, suite: GatedSuite, base: Snapshot, head: Snapshot, earlier: Result | None) -> Result:
        """`earlier` is a result of this same job, to go on from."""

    def waive(self, suite: GatedSuite, result: Result) -> Result:
        """The result under the waivers that hold now."""

    def publish(self, suite: GatedSuite, result: Result) -> None: ...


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
        members = suites[0].members
        combined = CombinedStatus(step.job, subject.sha, members) if members else None
        suites = [suite for suite in suites if not subject.repeat_verdict(suite)]
        statuses = [status for status in (combined, *(suite.status for suite in suites)) if status]
        try:
            if suites:
                before = read_statuses(step.job, subject.sha)
                for status in statuses:
                    status.begin(before)
            for suite in suites:
                result = _verdict(subject, suite)
                subject.publish(suite, result)
                suite.status.finish(result)
        except BaseException as error:
            for suite in suites:
                if not suite.status.concluded:
                    suite.status.finish(failed(error, suite.config, suite.name))
            raise
        finally:
            if combined:
                _conclude(combined, suites)
    if not step.reports.failing:
        require_posted(statuses)


def _conclude(combined: CombinedStatus, suites: list[GatedSuite]) -> None:
    for suite in suites:
        if suite.status.lost:  # the commit shows something other than this suite's verdict
            return combined.fail(f"The status {suite.status.context} could not be set")
    return combined.refresh()


def require_posted(statuses: list[CommitStatus]) -> None:
    """A green job beside a pending status would leave the pull request waiting, with nothing to show why."""
    for status in statuses:
        if status.lost:
            raise StorygateError(f"The status {status.context} could not be set, so run this job again. {status.lost}")


def _verdict(subject: Subject, suite: GatedSuite) -> Result:
    result = subject.waive(suite, _measure(subject, suite))
    if axes_in_doubt(result):  # the waiver came while this run was sampling
        result = subject.waive(suite, _measure(subject, suite, earlier=result))
    if in_doubt := axes_in_doubt(result):
        error = f"Sampling ended before `{in_doubt[0].name}` was settled. Run the gate again."
        return result.model_copy(update={"verdict": "error", "errors": [*result.errors, error]})
    return result


def _measure(subject: Subject, suite: GatedSuite, earlier: Result | None = None) -> Result:
    if isinstance(suite.sides, StorygateError):
        return failed(suite.sides, suite.config, suite.name)
    try:
        return subject.measure(suite, *suite.sides, earlier).model_copy(update={"name": suite.name})
    except Exception as error:
        return failed(error, suite.config, suite.name)


def _suites(step: Step, subject: Subject, stack: contextlib.ExitStack) -> list[GatedSuite]:
    sides: tuple[Snapshot, Snapshot] | StorygateError
    try:
        clone = stack.enter_context(step.checkout())
        try:
            sides = base, head = subject.sides(clone)
        except StorygateError as error:  # the checkout still tells which statuses to fail
            sides = error
            base = head = clone.repository.snapshot("HEAD")
        configs = gated_configs(step, base, head)
        names = {config: suite_name(base, head, config) for config in configs}
        combined = shares_one_status(step, sha=subject.sha, configs=configs, base=base, head=head)
    except StorygateError as error:
        sides, names, combined = error, {step.inputs.configs[0]: None}, False

    contexts = {config: context_of(name, combined=combined) for config, name in names.items()}
    sharing = defaultdict(list)
    for config, context in contexts.items():
        sharing[context.lower()].append(config)
    return [
        GatedSuite(
            config=config,
            name=names[config],
            status=CommitStatus(step.job, subject.sha, contexts[config]),
            sides=name_clash(names[config], [config, *others]) if others else sides,
            members=list(sharing) if combined else [],
        )
        for config, *others in sharing.values()
    ]
