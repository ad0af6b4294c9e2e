"""A project with a pull request on the stand-in GitHub, and `storygate action` run on it as the runner would."""

import itertools
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from storygate.github.state import pack, unpack
from tests.project import Outcome
from tests.standins.github import REPOSITORY, TOKEN, example_event

NUMBER = 12
SMALL = {"cases": [{"animal": "fox"}, {"animal": "owl"}], "gate": {"samples": 1}, "variety": False}
WORKFLOW = ".github/workflows/prompts.yml"


@dataclass
class Job:
    """One job, ready to run: a depth-1 clone of the event's commit, and the runner's variables."""

    project: object
    id: int
    workspace: Path
    temp: Path
    env: dict

    def start(self):
        self._process, self._log = self.project.start("action", cwd=self.workspace, env=self.env)
        return self._process

    def wait(self):
        self._process.join(120)
        self._process.kill()
        out = self.workspace / self.env.get("INPUT_OUT", "storygate-out")
        outcome = Outcome(self._process.exitcode, self._log.read_text(), out)
        outcome.id, outcome.summary = self.id, (self.temp / "summary").read_text()
        outcome.outputs = dict(line.split("=", 1) for line in (self.temp / "outputs").read_text().splitlines())
        return outcome

    def run(self):
        self.start()
        return self.wait()


class Hosted:
    def __init__(self, project, github):
        self.project, self.github = project, github
        self.fork = False
        self.base_branch = "main"
        self._run_ids = itertools.count(100)
        project.git("config", "uploadpack.allowAnySHA1InWant", "true")
        github.diff_of = lambda commit, path: project.git("diff", f"{self.base_branch}...{commit}", "--", path)

    def propose(self, *args, **settings):
        self.project.propose(*args, **SMALL | settings)
        return self.publish()

    def push(self, files):
        self.project.commit(files)
        return self.publish()

    def advance_main(self, files):
        self.project.git("switch", "--quiet", "main")
        self.project.commit(files).git("switch", "--quiet", "topic")
        return self

    def merge_commit(self, base, head):
        tree = self.project.git("merge-tree", "--write-tree", base, head)
        return self.project.git("commit-tree", tree, "-p", base, "-p", head, "-m", "Merge")

    def publish(self):
        git = self.project.git
        self.head = git("rev-parse", "topic")
        git("update-ref", f"refs/pull/{NUMBER}/head", self.head)
        git("update-ref", f"refs/pull/{NUMBER}/merge", self.merge_commit(self.base_branch, "topic"))
        pull = example_event("pull_request", "synchronize")["pull_request"] | {"number": NUMBER, "state": "open"}
        pull["base"] |= {"ref": self.base_branch, "sha": git("merge-base", self.base_branch, "topic")}
        pull["head"] |= {"ref": "topic", "sha": self.head}
        pull["base"]["repo"]["full_name"] = REPOSITORY
        pull["head"]["repo"]["full_name"] = "elsewhere/app" if self.fork else REPOSITORY
        self.github.pulls[NUMBER] = pull
        return self

    def retarget(self, branch):
        """As on GitHub, the merge commit stays the one that was made for the old base."""
        changes = {"base": {"ref": {"from": self.base_branch}}}
        self.base_branch = self.github.pulls[NUMBER]["base"]["ref"] = branch
        return changes

    def job(self, event, payload, ref="main", run=None, attempt=1, env=None, **inputs):
        temp = Path(tempfile.mkdtemp(dir=self.project.root))
        workspace, run = temp / "workspace", run or next(self._run_ids)
        workspace.mkdir()
        if ref:
            for command in (
                ("init", "--quiet", "--template="),
                ("remote", "add", "origin", self.project.path.as_uri()),
                ("fetch", "--quiet", "--depth=1", "origin", ref),
                ("checkout", "--quiet", "FETCH_HEAD"),
            ):
                self.project.git(*command, cwd=workspace)
        repository = {"full_name": REPOSITORY, "default_branch": "main"}
        (temp / "event.json").write_text(json.dumps(payload | {"repository": repository}))
        (temp / "summary").touch()
        (temp / "outputs").touch()
        variables = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": temp / "event.json",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_WORKSPACE": workspace,
            "GITHUB_WORKFLOW_REF": f"{REPOSITORY}/{WORKFLOW}@refs/heads/main",
            "GITHUB_RUN_ID": run,
            "GITHUB_RUN_ATTEMPT": attempt,
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_API_URL": self.github.api_url,
            "GITHUB_GRAPHQL_URL": self.github.graphql_url,
            "GITHUB_STEP_SUMMARY": temp / "summary",
            "GITHUB_OUTPUT": temp / "outputs",
        } | {f"INPUT_{name.upper()}": value for name, value in ({"github_token": TOKEN} | inputs).items()}
        return Job(self.project, run, workspace, temp, variables | (env or {}))

    def pull_job(self, event="pull_request", ref=f"refs/pull/{NUMBER}/merge", changes=None, **options):
        """With `changes`, the event is an edit."""
        payload = example_event("pull_request", "synchronize") | {"pull_request": self.github.pulls[NUMBER]}
        if changes:
            payload |= {"action": "edited", "changes": changes}
        return self.job(event, payload, ref, **options)

    def gate(self, **options):
        return self.pull_job(**options).run()

    def dispatch(self, pr=NUMBER, **options):
        return self.job("workflow_dispatch", example_event("workflow_dispatch"), pr=pr, **options).run()

    def comment_job(self, body, login="maintainer", action="created", **options):
        """With no checkout: a waiver needs none."""
        payload = example_event("issue_comment", action) | {"comment": self.github.add_comment(NUMBER, login, body)}
        payload["issue"] |= {"number": NUMBER, "pull_request": {"url": self.github.pulls[NUMBER]["url"]}}
        return self.job("issue_comment", payload, ref=None, **options)

    def say(self, body, **options):
        return self.comment_job(body, **options).run()

    def enqueue(self, ahead="main", branch="topic", number=NUMBER):
        """The queue's entry for a branch, on top of the commit ahead of it."""
        base, head = self.project.git("rev-parse", ahead), self.merge_commit(ahead, branch)
        ref = f"refs/heads/gh-readonly-queue/main/pr-{number}-{base}"
        self.project.git("update-ref", ref, head)
        return {"base_ref": "refs/heads/main", "base_sha": base, "head_ref": ref, "head_sha": head}

    def gate_entry(self, entry, **options):
        payload = example_event("merge_group")
        payload["merge_group"] |= entry
        return self.job("merge_group", payload, entry["head_ref"], **options).run()

    def states(self, context="storygate", sha=None):
        wanted = {"context": context, "sha": sha or self.head}
        return [status["state"] for status in self.github.statuses if wanted.items() <= status.items()]

    def edit_state(self, edit):
        """Change what our first comment carries, to stand for a result that is hard to bring about."""
        comment = next(comment for comment in self.github.comments if unpack(comment["body"]))
        state = unpack(comment["body"])
        edit(state)
        comment["body"] = comment["body"].rpartition("\n")[0] + "\n" + pack(state)

    def comments(self):
        return [comment["body"] for comment in self.github.comments if comment["user"]["login"] == self.github.login]
