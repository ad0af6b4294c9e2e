"""Finds the commits to compare in a clone that may hold only one, and fetches what is missing."""

import base64
import os
import re
from collections.abc import Mapping

from storygate.changes.git import GitError, Repository, Snapshot
from storygate.patience import PassingFault, Patience
from storygate.redaction import hide

# The last is what git takes for "all of it".
_DEPTHS = (32, 1024, 2**31 - 1)
_PASSING_FAULT = re.compile(
    r"(?:returned error:|HTTP) (?:5[0-9][0-9]|429)|Internal Server Error|Could not resolve host|Failed to connect"
    r"|timed out|Connection reset|Empty reply|early EOF|unexpected disconnect|RPC failed; curl",
    re.IGNORECASE,
)
_MERGER = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "storygate"), ("EMAIL", "storygate@invalid"))
}


class RemoteUnavailable(GitError, PassingFault):
    pass


def git_settings(*settings: tuple[str, str]) -> dict[str, str]:
    """Variables that add git settings to the inherited ones. Unlike -c or a file, they show in no argv or disk."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings, first):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


def credential(token: str) -> str:
    return base64.b64encode(f"x-access-token:{token}".encode()).decode()


def authentication(server: str, token: str) -> dict[str, str]:
    """Sends the token to that server alone."""
    hide(credential(token))
    header = f"http.{server}/.extraheader"
    # The empty value drops a header that the checkout stored: GitHub refuses a request with two.
    return git_settings((header, ""), (header, f"AUTHORIZATION: basic {credential(token)}"))


class Clone:
    def __init__(self, repository: Repository, env: Mapping[str, str]) -> None:
        self.repository, self._env = repository, env
        self._patience = Patience()

    def commit(self, sha: str) -> Snapshot:
        if not self.repository.resolve(sha):
            self._fetch(1, sha)
        return self.repository.snapshot(sha)

    def tip(self, ref: str) -> Snapshot:
        """Where the remote has a ref now."""
        if not (sha := self.remote_refs(ref).get(ref)):
            raise GitError(f"The repository has no {ref}.")
        return self.commit(sha)

    def deepen(self, tip: Snapshot, commits: int) -> None:
        if self._shallow():
            self._fetch(commits, tip.commit)

    def remote_refs(self, pattern: str) -> dict[str, str]:
        listing = self._remote("ls-remote", "--refs", "origin", pattern)
        return {ref: sha for sha, ref in (line.split("\t") for line in listing.splitlines())}

    def parents(self, sha: str) -> list[str]:
        """Read from the commit itself, since `sha^` finds nothing at the edge of a shallow clone."""
        header = self.repository.git("cat-file", "commit", sha).partition("\n\n")[0]
        return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]

    def between(self, base: Snapshot, head: Snapshot) -> list[str]:
        return self.repository.git("rev-list", head.commit, f"^{base.commit}").split()

    def merge_base(self, one: Snapshot, other: Snapshot) -> Snapshot:
        for depth in _DEPTHS:
            if not self._shallow() or self._merge_base_is_certain(one, other):
                break
            self._fetch(depth, one.commit, other.commit)
        return self.repository.merge_base(one, other)

    def merged(self, base: Snapshot, head: Snapshot) -> tuple[Snapshot, Snapshot]:
        """Base, and head merged into it. With conflicts, or git before 2.38, their merge base and head."""
        merge_base = self.merge_base(base, head)
        try:
            tree = self.repository.git("merge-tree", "--write-tree", base.commit, head.commit, env=self._env)
        except GitError:
            return merge_base, head
        merge = self.repository.git("commit-tree", tree, "-p", base.commit, "-p", head.commit, "-mMerge", env=_MERGER)
        return base, self.repository.snapshot(merge)

    def _merge_base_is_certain(self, one: Snapshot, other: Snapshot) -> bool:
        """A shallow clone can offer an old ancestor while a later one hides past its edge."""
        try:
            base = self.repository.merge_base(one, other)
        except GitError:
            return False
        edges = self.repository.git("rev-list", "--max-parents=0", one.commit, other.commit, f"^{base.commit}")
        return not any(self.parents(edge) for edge in edges.split())

    def _shallow(self) -> bool:
        return self.repository.git("rev-parse", "--is-shallow-repository") == "true"

    def _fetch(self, depth: int, *shas: str) -> None:
        limit = [f"--depth={depth}"] if self._shallow() else []  # a full clone stays full
        quietly = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc")
        self._remote("fetch", *quietly, *limit, "--end-of-options", "origin", *shas)

    def _remote(self, *args: str) -> str:
        return self._patience.run(lambda: self._try_remote(*args))

    def _try_remote(self, *args: str) -> str:
        try:
            return self.repository.git(*args, env=self._env)
        except GitError as error:
            if _PASSING_FAULT.search(str(error)):
                raise RemoteUnavailable(f"{error}\nRun the job again once GitHub is back.") from None
            raise GitError(f"{error}\nCheck that the token has the permission `contents: read`.") from None
