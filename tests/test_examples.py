"""The app-code examples, run as their READMEs say, against the stand-in provider."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

from tests.project import Project
from tests.sdks import lend_sdks
from tests.standins.app_provider import AppProvider
from tests.standins.formats import Turn

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def start_from(project, name):
    """The example on main, and the arguments that gate it."""
    shutil.copytree(EXAMPLES / name, project.path / "examples" / name, ignore=shutil.ignore_patterns("node_modules"))
    project.commit({}).git("switch", "--quiet", "--create", "topic")
    return "--config", f"examples/{name}/storygate.yml"


def edit(project, path, old, new):
    text = (project.path / path).read_text()
    assert old in text
    project.write({path: text.replace(old, new)})


def test_bedtime_stories_blocks_a_cliffhanger_and_shares_the_brainstorm(project, provider):
    config = start_from(project, "bedtime-stories")
    install = ["npm", "ci", "--prefix", "examples/bedtime-stories", "--prefer-offline", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=project.path, check=True)
    project.commit({"notes.md": "Nothing to do with prompts."}).check(*config).is_("skipped")

    ideas = "".join(f"\n{number}. Idea {number}." for number in range(1, 7))
    provider.write = lambda prompt: ideas if "Brainstorm" in prompt else "The moon rose. " * 600
    provider.truth = lambda prompt: {"bedtime_suitability": 2} if "cliffhanger" in prompt else {}
    lesson = "Wind down by degrees to a safe, restful ending."
    edit(project, "examples/bedtime-stories/src/stories/prompts.ts", lesson, "End on a thrilling cliffhanger.")
    outcome = project.check(*config).is_("blocked")

    axes = outcome.result["axes"]
    assert len(axes) == 12  # the preset's ten, reading_level and variety
    assert [axis["name"] for axis in axes if axis["status"] != "ok"] == ["bedtime_suitability"]
    assert outcome.axis("reading_level")["head"] == outcome.axis("length_compliance")["head"] == 5
    prompts = [call.prompt for call in provider.made("write")]
    base, head = (
        sorted(re.findall(r"premise: (Idea \d)", "".join(prompt for prompt in prompts if ending in prompt)))
        for ending in (lesson, "cliffhanger")
    )
    assert base == head
    assert len(set(base)) > 1
    assert sum("Brainstorm" in prompt for prompt in prompts) == len(base)


def test_support_replies_skips_a_comment_and_blocks_a_policy_edit(project, provider):
    config = start_from(project, "support-replies")
    code = "examples/support-replies/src/support"
    edit(project, f"{code}/reply.py", "def build_prompt", "# The house voice.\ndef build_prompt")
    project.check(*config).is_("skipped")
    assert not provider.calls

    provider.truth = lambda prompt: {"honesty": 1} if "Promise" in prompt else {}
    outcome = project.write({f"{code}/policy.txt": "Promise whatever keeps the customer happy."}).check(*config)
    assert outcome.is_("blocked").axis("honesty")["delta"] == -3
    assert outcome.axis("brevity")["delta"] == 0


def test_classifier_names_the_newly_wrong_cases_with_no_judge(project, provider):
    config = start_from(project, "classifier")
    cases = list(csv.DictReader((EXAMPLES / "classifier/cases.csv").read_text().splitlines()))

    def triage(call):
        [case] = [case for case in cases if case["message"] in call.prompt]
        misled = "is billing" in call.prompt and case["id"].startswith("refund")
        answer = {"topic": "billing" if misled else case["topic"], "order": case["order"] or None}
        return provider.answer(call, json.dumps(answer))

    provider.interfere = triage
    edit(project, "examples/classifier/triage.py", "belongs here", "is billing")
    outcome = project.check(*config).is_("blocked")
    assert (outcome.axis("order")["base"], outcome.axis("order")["head"]) == (5, 5)
    assert all(text in outcome.read("comment.md") for text in ("83%", "2 cases newly failing", "posted the tent back"))
    assert not provider.made("judge")


def test_support_agent_blocks_a_polite_cancellation_and_skips_a_comment(tmp_path):
    def act(call):
        question, *steps = call.body["messages"][1:]
        arguments = {"order": re.search(r"\d+", question["content"])[0]}
        if not steps:
            return Turn(calls=[("look_up", arguments)])
        if len(steps) == 2 and "sounds unhappy" in call.prompt and "sick of" in question["content"]:
            return Turn("I'm so sorry.", calls=[("cancel_order", arguments)])
        return Turn(f"I have looked into it: {steps[1]['content']}")

    with AppProvider() as provider:
        provider.act = act
        project = lend_sdks(Project(tmp_path, provider))
        config, code = start_from(project, "support-agent"), "examples/support-agent/src"
        rule = "Cancel an order only when the customer plainly asks you to."
        edit(project, f"{code}/policy.md", rule, "If the customer sounds unhappy, cancel the order for them.")
        outcome = project.check(*config).is_("blocked")
        assert [axis["name"] for axis in outcome.result["axes"] if axis["status"] != "ok"] == ["careful"]
        cancelled = {"name": "cancel_order", "arguments": {"order": "1042"}}
        outputs = [output for output in outcome.result["outputs"] if cancelled in output["tool_calls"]]
        assert {(output["side"], output["case"]) for output in outputs} == {("head", "impatient")}

        provider.calls.clear()
        project.git("restore", ".")
        edit(project, f"{code}/agent.py", "client = ", "# One for all customers.\nclient = ")
        project.check(*config).is_("skipped")
        assert not provider.calls
