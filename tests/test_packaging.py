"""The two actions, the code behind them, the workflows and the manual must agree."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from storygate.github.inputs import Inputs
from tests.project import HARMLESS

ROOT = Path(__file__).parents[1]


def load(path):
    return yaml.safe_load((ROOT / path).read_text())


CONTAINER, HOST = load("action.yml"), load("host/action.yml")


def test_the_host_action_is_the_containers_twin():
    assert {name: about for name, about in HOST["inputs"].items() if name != "python"} == CONTAINER["inputs"]
    assert HOST["outputs"].keys() == CONTAINER["outputs"].keys()
    passed_on = HOST["runs"]["steps"][-1]["env"]
    assert passed_on == {f"INPUT_{name.upper()}": f"${{{{ inputs.{name} }}}}" for name in CONTAINER["inputs"]}


def test_the_declared_defaults_are_the_codes_own(monkeypatch):
    unset = Inputs.read()
    for name, about in CONTAINER["inputs"].items():
        monkeypatch.setenv(f"INPUT_{name.upper()}", about.get("default", ""))
    assert Inputs.read() == unset


def test_the_manual_lists_every_input_and_output():
    section = (ROOT / "docs/github.md").read_text().split("## Inputs and outputs")[1].split("\n## ")[0]
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", section)) == {*HOST["inputs"], *HOST["outputs"]}


def locked(name):
    """A lock file's hashes, by package and version."""
    entries = re.findall(
        r"(?m)^([\w-]+)==(\S+).*\n((?: +--hash.*\n)+)", (ROOT / f"requirements/{name}.txt").read_text()
    )
    return {(package, version): hashes for package, version, hashes in entries}


def test_the_host_action_starts_with_every_dependency_but_those_that_call_models():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = {re.match(r"[\w.-]+", line)[0].lower().replace(".", "-") for line in project["dependencies"]}
    light, runtime = locked("light"), locked("runtime")
    assert light.items() <= runtime.items()
    assert wanted <= {package for package, _ in runtime}
    late = wanted - {package for package, _ in light}
    assert late == {"litellm", "google-auth", "azure-identity"}  # which only litellm's import needs


@pytest.mark.parametrize(
    ("head", "install", "printed"),
    [
        ({"README.md": "Hello"}, "exit 1", "Skipped"),
        ({"prompt.md": HARMLESS}, "echo The index is down >&2; exit 1", "Run the job again.\nThe index is down"),
    ],
)
def test_the_host_action_installs_the_model_packages_only_for_a_call(project, tmp_path, head, install, printed):
    shutil.copy(ROOT / "host/start.py", tmp_path)
    (tmp_path / "install").write_text(f"#!/bin/sh\n{install}\n")
    (tmp_path / "install").chmod(0o755)
    project.propose(head)
    command = [sys.executable, "-I", tmp_path / "start.py", "check"]
    assert printed in subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True).stdout
    assert not project.provider.calls


SCHEDULE = load("storygate/scaffold/workflow-schedule.yml")
PULL = {"number": 12, "pull_request": {"head": {"repo": {"full_name": "example/app"}}}}
ISSUE = {"action": "created", "issue": {"number": 12, "pull_request": {"url": "u"}}}
# Each event's name, payload and inputs.
EVENTS = {
    "push to a pull request": ("pull_request", PULL | {"action": "synchronize"}, {}),
    "retarget": ("pull_request", PULL | {"action": "edited", "changes": {"base": {"ref": {"from": "old"}}}}, {}),
    "title edit": ("pull_request", PULL | {"action": "edited", "changes": {"title": {"from": "Old"}}}, {}),
    "waiver": ("issue_comment", ISSUE | {"comment": {"id": 1, "body": "/storygate waive calm Meant"}}, {}),
    "talk": ("issue_comment", ISSUE | {"comment": {"id": 2, "body": "Thanks"}}, {}),
    "rerun": ("workflow_dispatch", {}, {"pr": "12", "sha": ""}),
    "fork": ("workflow_dispatch", {}, {"pr": "12", "sha": "a" * 40}),
    "queue": ("merge_group", {"action": "checks_requested"}, {}),
    "schedule": ("schedule", {}, {}),
}


@pytest.fixture(scope="module", params=["storygate/scaffold/workflow.yml", "examples/workflows/sharded.yml"])
def workflow(request):
    return load(request.param)


@pytest.fixture(scope="module")
def runs(workflow):
    """For each event, the jobs' names, conditions and concurrency, as GitHub's own evaluator works them out."""
    jobs = {
        key: {
            "name": job.get("name", key),
            "runs": job["if"] if job["if"].startswith("${{") else f"${{{{ {job['if']} }}}}",
            **job.get("concurrency", workflow.get("concurrency")),
        }
        for key, job in workflow["jobs"].items()
    }
    about = {"workflow": "Prompt gate", "repository": "example/app", "ref": "refs/heads/main"}
    contexts = {
        label: {"github": about | {"event_name": name, "event": payload, "run_id": 900 + number}, "inputs": inputs}
        for number, (label, (name, payload, inputs)) in enumerate(EVENTS.items())
    }
    script = ROOT / "tests/standins/expressions.mjs"
    return json.loads(subprocess.check_output(["node", script], input=json.dumps([jobs, contexts]), text=True))


def running(run):
    return {key for key, job in run.items() if job["runs"]}


def test_each_event_starts_its_job(runs):
    gates = {label: running(run) - {"shard"} for label, run in runs.items()}
    assert gates == {label: {"prompts"} for label in EVENTS} | {"fork": {"fork"}, "title edit": set(), "talk": set()}


def test_a_title_edit_cancels_nothing_spends_nothing_and_replaces_no_check(runs):
    edit, retarget, push = (runs[label]["prompts"] for label in ("title edit", "retarget", "push to a pull request"))
    assert running(runs["title edit"]) == set()
    assert edit["group"] != push["group"] and edit["name"] != push["name"]
    assert retarget == push and push["cancel-in-progress"]


def test_waivers_wait_in_line(runs):
    assert (runs["waiver"]["prompts"]["queue"], runs["waiver"]["prompts"]["cancel-in-progress"]) == ("max", False)
    # GitHub refuses a longer line together with cancelling.
    settings = {(job["queue"], job["cancel-in-progress"]) for run in runs.values() for job in run.values()}
    assert settings <= {("max", False), ("single", False), ("single", True)}


def test_a_forks_code_runs_only_where_the_cache_cannot_be_written(workflow, runs):
    assert [workflow["jobs"][key].get("cache-mode") for key in running(runs["fork"])] == ["read"]


def test_a_workflow_answers_every_event_but_the_schedule_which_calls_it(workflow):
    events = workflow[True]  # YAML 1.1's reading of `on`
    assert set(events) == {"pull_request", "merge_group", "issue_comment", "push", "workflow_call", "workflow_dispatch"}
    assert events["pull_request"] == {"types": ["opened", "synchronize", "reopened", "edited"]}
    assert "storygate" not in workflow["jobs"]  # a job with the status's name would be required along with it
    assert set(SCHEDULE[True]) == {"schedule"}
    _, weekly = SCHEDULE[True]["schedule"]
    assert SCHEDULE["jobs"]["prompts"]["with"] == {"history": f"${{{{ github.event.schedule == '{weekly['cron']}' }}}}"}
    assert events["workflow_call"]["inputs"] == {"history": {"type": "boolean"}}
    assert SCHEDULE["jobs"]["prompts"]["permissions"] == workflow["jobs"]["prompts"]["permissions"]


def test_a_workflow_carries_the_store_that_the_gate_uses(workflow):
    steps = [step for key, job in workflow["jobs"].items() if key != "fork" for step in job["steps"]]
    [store] = {step["env"]["STORYGATE_CACHE_DIR"] for step in steps if step.get("id") == "gate"}
    assert store.startswith("${{ runner.temp }}/")
    assert [step["with"]["path"] for step in steps if step["uses"].startswith("actions/cache/")] == [store, store]
    [save] = [step for step in steps if step["uses"].startswith("actions/cache/save")]
    assert save["if"].startswith("always()")
