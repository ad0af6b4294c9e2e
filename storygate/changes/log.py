"""A branch's own commits, newest first. A merged pull request is one commit here, as it was one change to the gate."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from storygate.changes.clone import Clone
from storygate.changes.git import Repository

_COMMITS_AT_ONCE = 200


@dataclass(frozen=True)
class Commit:
    sha: str
    parent: str
    touched: set[str] = field(default_factory=set)  # paths that it added, edited or deleted
    deleted: set[str] = field(default_factory=set)


def commits_back_from(repository: Repository, tip: str, since: str | None = None) -> Iterator[Commit]:
    """The oldest one's parent is `since`, or else the first commit that the clone has."""
    line = repository.git("rev-list", "--first-parent", tip, *([f"^{since}"] if since else []), "--").split()
    pairs = itertools.pairwise([*line, since] if since else line)
    while batch := [Commit(sha, parent) for sha, parent in itertools.islice(pairs, _COMMITS_AT_ONCE)]:
        _fill_in_paths(repository, batch)
        yield from batch


def _fill_in_paths(repository: Repository, commits: list[Commit]) -> None:
    options = ("--stdin", "--always", "-r", "-z", "--no-renames", "--name-status", "--ignore-submodules=none")
    asked = "".join(f"{commit.sha} {commit.parent}\n" for commit in commits)
    listing = repository.git_bytes("diff-tree", *options, stdin=asked.encode())
    by_sha = {commit.sha: commit for commit in commits}
    words = iter(os.fsdecode(listing).split("\0")[:-1])
    for word in words:  # a commit, and then a status and a path for each of its files
        if word in by_sha:
            commit = by_sha[word]
            continue
        commit.touched.add(path := next(words))
        if word == "D":
            commit.deleted.add(path)


def date_and_subject(repository: Repository, sha: str) -> tuple[str, str]:
    described = repository.git("rev-list", "--max-count=1", "--format=%cs%n%s", sha, "--")
    _, date, *subject = described.split("\n")
    return date, " ".join(subject)


def is_edge_of_a_shallow_clone(repository: Repository, sha: str) -> bool:
    """Whether the commit has a parent that this clone lacks."""
    return not repository.resolve(f"{sha}^") and bool(Clone(repository, {}).parents(sha))
