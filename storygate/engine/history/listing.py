"""Turns the versions that a walk found into a history's entries, or into an estimate."""

from storygate.changes.git import Repository
from storygate.changes.log import date_and_subject, is_edge_of_a_shallow_clone
from storygate.engine.comparison import Comparison
from storygate.engine.estimate import Counts, estimate_for
from storygate.engine.history.trees import NothingToRun
from storygate.engine.history.walk import Span, Version, Walk
from storygate.history_result import Entry, History
from storygate.result import Notice


def list_commits(span: Span, history: History, walk: Walk) -> list[Version]:
    """Gives the version behind each entry. It says why the list ends, unless that is plain."""
    repository, versions = span.tip.repository, walk.versions[::-1]
    if not versions:
        return []
    is_shallow = walk.reached_the_end and not span.since and is_edge_of_a_shallow_clone(repository, versions[0].oldest)
    if len(versions) > 1 and isinstance(before := versions[0].problem, NothingToRun):
        del versions[0]
        history.warnings.append(Notice(kind="history", message=f"The history goes back no further. {before}"))
    elif is_shallow:
        message = "This clone is shallow, so older commits are missing. Get them with `git fetch --unshallow`."
        if len(walk.runnable) > 1:
            history.warnings.append(Notice(kind="history", message=message))
        else:
            history.errors.append(message)
    history.commits = [_entry(repository, version) for version in versions]
    if versions[-1].problem:
        history.errors.append(f"The newest commit can't run. {versions[-1].problem}")
    elif len(versions) > 1 and len(walk.runnable) == 1:
        history.errors.append("No older commit can run, so there is nothing to compare the newest with.")
    return versions


def _entry(repository: Repository, version: Version) -> Entry:
    date, subject = date_and_subject(repository, version.oldest)
    errors = [str(version.problem)] if version.problem else []
    return Entry(commit=version.oldest, date=date, subject=subject, errors=errors)


def estimate(today: Comparison, versions: list[Version]) -> str:
    """A case costs nothing at a commit where it makes the same request as at the next."""
    policy = today.policy()
    least: Counts = {}
    most: Counts = {}
    for version in versions:
        assert version.survey
        unreached = version.change.unreached if version.change else frozenset()
        samples = [(version.survey, case) for case in policy.cases if case not in unreached]
        least |= dict.fromkeys(samples, policy.least)
        most |= dict.fromkeys(samples, policy.cap(len(samples)))
    sets = len(versions) * policy.least if policy.variety_max_drop is not None else 0
    return estimate_for(today, least, most, sets=sets)
