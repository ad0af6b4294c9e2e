import os
import subprocess

import pytest

from storygate.changes.clone import Clone, authentication, credential
from storygate.changes.git import GitError, Repository
from tests.standins.github import TOKEN
from tests.standins.server import JsonServer, Response


class Graph:
    def __init__(self, project):
        self.project = project
        project.commit({"file": "text"}).git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.root = project.git("rev-parse", "HEAD")

    def grow(self, branch, length, *parents):
        """A line of commits whose first has these parents."""
        commit = f"commit refs/heads/{branch}\ncommitter t <t@example.com> 1 +0000\ndata {len(branch)}\n{branch}\n"
        links = "".join(f"{'merge' if n else 'from'} {parent}\n" for n, parent in enumerate(parents))
        script = (commit + links + commit * (length - 1)).encode()
        subprocess.run(["git", "fast-import", "--quiet"], input=script, cwd=self.project.path, check=True)
        return self.project.git("rev-parse", branch)

    def clone(self, *options, env=None):
        path = self.project.root / "clone"
        self.project.git("clone", "--quiet", *options, self.project.path.as_uri(), str(path))
        return Clone(Repository(path), env or {})


@pytest.fixture
def graph(project):
    return Graph(project)


def test_the_parents_of_a_depth_one_commit(graph):
    side = graph.grow("side", 1, graph.root)
    merge = graph.grow("merged", 1, graph.root, side)
    history = graph.clone("--depth=1", "--branch=merged")
    assert history.parents(merge) == [graph.root, side]
    assert history.commit(graph.root).read("file") == b"text"


@pytest.mark.parametrize("distance", [1, 40, 1100])
def test_a_distant_branch_point(graph, distance):
    fork = graph.grow("old", 50, graph.root)
    graph.grow("trunk", distance, fork)
    topic = graph.grow("topic", 2, fork)
    history = graph.clone("--depth=1", "--branch=topic")
    assert history.merge_base(history.tip("refs/heads/trunk"), history.commit(topic)).commit == fork
    assert bool(history.repository.resolve(graph.root)) == (distance > 32)


def test_a_later_ancestor_past_the_edge_is_not_missed(graph):
    later = graph.grow("later", 1, graph.root)
    trunk = graph.grow("trunk", 1, graph.grow("long", 50, later), graph.root)
    topic = graph.grow("topic", 1, later)
    history = graph.clone("--depth=1", "--branch=topic")
    assert history.merge_base(history.commit(trunk), history.commit(topic)).commit == later


def test_a_full_clone_stays_full(graph):
    history = graph.clone()
    history.commit(graph.grow("new", 3, graph.root))
    assert history.repository.git("rev-parse", "--is-shallow-repository") == "false"


def test_a_missing_ref_is_an_error(graph):
    with pytest.raises(GitError, match="no refs/heads/gone"):
        graph.clone().tip("refs/heads/gone")


@pytest.mark.parametrize("conflict", [False, True])
def test_head_is_merged_into_base_unless_they_conflict(graph, project, conflict):
    project.git("switch", "--quiet", "--create", "topic")
    project.commit({"file": "topic"}).git("switch", "--quiet", "main")
    project.commit({"file" if conflict else "other": "main"})
    history = graph.clone("--depth=1")
    tip = history.tip("refs/heads/main")
    base, head = history.merged(tip, history.tip("refs/heads/topic"))
    expected = (graph.root, b"topic", None) if conflict else (tip.commit, b"topic", b"main")
    assert (base.commit, head.read("file"), head.read("other")) == expected


class Remote(JsonServer):
    def __init__(self):
        super().__init__()
        self.seen = []
        self.statuses = []  # to answer with first

    def handle_json(self, method, path, headers, body):
        self.seen.append(headers.get_all("Authorization"))
        return Response({}, self.statuses.pop(0) if self.statuses else 404)


def test_an_outage_of_the_remote_is_waited_out_and_a_refusal_is_not(graph, pauses):
    history = graph.clone()
    with Remote() as remote:
        remote.statuses = [502, 429, 503]
        history.repository.git("remote", "set-url", "origin", f"{remote.url}/example/app")
        with pytest.raises(GitError, match="not found"):
            history.commit("a" * 40)
    assert (remote.statuses, len(pauses)) == ([], 3)


def test_the_token_goes_once_to_its_own_server_and_is_kept_nowhere(graph):
    with Remote() as ours, Remote() as other:
        history = graph.clone(env=authentication(ours.url, TOKEN))
        git = history.repository.git
        git("config", f"http.{ours.url}/.extraheader", "AUTHORIZATION: basic stored")
        for server in (ours, other):
            git("remote", "set-url", "origin", f"{server.url}/example/app")
            with pytest.raises(GitError, match="contents: read") as caught:
                history.commit("a" * 40)
            assert credential(TOKEN) not in str(caught.value)
    assert ours.seen == [[f"basic {credential(TOKEN)}"]]
    assert other.seen == [None]
    files = b"".join(path.read_bytes() for path in history.repository.root.rglob("*") if path.is_file())
    assert credential(TOKEN).encode() not in files + str(os.environ).encode()
