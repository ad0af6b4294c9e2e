"""The two actions, the code behind them, the workflows and the manual must agree."""

import re
from pathlib import Path

import pytest
import yaml

from storygate.github.inputs import Inputs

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


@pytest.mark.parametrize("path", ["examples/workflows/storygate.yml", "examples/workflows/sharded.yml"])
def test_a_workflow_answers_every_event_and_carries_the_store_that_the_gate_uses(path):
    workflow = load(path)
    events = workflow[True]  # YAML 1.1's reading of `on`
    assert set(events) == {"pull_request", "merge_group", "issue_comment", "push", "schedule", "workflow_dispatch"}
    assert events["pull_request"] is None
    assert "storygate" not in workflow["jobs"]  # a job with the status's name would be required along with it

    steps = [step for job in workflow["jobs"].values() for step in job["steps"]]
    [store] = {step["env"]["STORYGATE_CACHE_DIR"] for step in steps if step.get("id") == "gate"}
    assert store.startswith("${{ runner.temp }}/")
    assert [step["with"]["path"] for step in steps if step["uses"].startswith("actions/cache/")] == [store, store]
    [save] = [step for step in steps if step["uses"].startswith("actions/cache/save")]
    assert save["if"].startswith("always()")
