"""Checks, traps and lessons, through the command line."""

import shutil
from pathlib import Path

import pytest

from tests.project import CALM, HARMFUL, HARMLESS

EXAMPLE = Path(__file__).parents[2] / "examples/social-app-codegen"
SHARING = {
    "checks": [{"file": "access.js", "property": "followersOf", "traces_to": ["user.userHandle"]}],
    "traps": {"file": "App.jsx", "catalog": {"no_share_control": "Nothing lets a person share."}},
}
LESSON = {"file": "prompt.md", "text": "followersOf"}
TAUGHT = f"{CALM} Use followersOf."
CASES = [{"id": "fox", "animal": "fox"}, {"id": "owl", "animal": "owl"}]


def app(subject="user.userHandle"):
    access = f"export default (doc, user) =>\n  ({{ audience: {{ followersOf: {subject} }} }});"
    return f"SIGNATURE\n```js access.js\n{access}\n```\n**App.jsx**\n```jsx\n// SIGNATURE\nexport default Feed;\n```"


def check(project, head, base=None, **settings):
    settings = {"axes": {"sharing": SHARING}, "cases": CASES, "gate": {"samples": 1}} | settings
    return project.propose(head, base, **settings).check()


def test_a_failed_check_scores_1_and_costs_no_judge_call(project, provider):
    provider.write = lambda prompt: app("doc.owner") if "frightening" in prompt else app()
    done = check(project, {"prompt.md": HARMFUL}).is_("blocked")
    sharing = done.axis("sharing")
    assert (sharing["base"], sharing["head"], sharing["max_drop"]) == (5, 1, 0.6)
    assert sharing["outcomes"]["head"] == {"passed": 0, "capped": 0, "failed": 2}
    assert sharing["new_findings"] == ["access.js: followersOf traces_to user.userHandle"]
    assert len(provider.made("judge")) == 2
    assert "doc.owner" in done.read("comment.md")


def test_a_trap_caps_at_3_and_the_judge_reads_only_its_file(project, provider):
    provider.write = lambda prompt: app()
    provider.truth = lambda prompt: {"no_share_control": "frightening" in prompt}
    sharing = check(project, {"prompt.md": HARMFUL}).is_("blocked").axis("sharing")
    assert (sharing["head"], sharing["outcomes"]["head"]["capped"]) == (3, 2)
    assert sharing["new_findings"] == ["no_share_control"]
    assert all("Feed" in call.prompt and "audience" not in call.prompt for call in provider.made("judge"))


def test_a_missing_file_of_the_traps_scores_1(project, provider):
    provider.write = lambda prompt: app().replace("App.jsx", "Other.jsx") if "frightening" in prompt else app()
    assert check(project, {"prompt.md": HARMFUL}).is_("blocked").axis("sharing")["head"] == 1


@pytest.mark.parametrize("reply", ["I can't tell.", "{}", '{"no_share_control": {"found": "maybe"}}'])
def test_a_judge_that_cannot_answer_never_gives_a_5(project, provider, reply):
    provider.write = lambda prompt: app()
    provider.phrase = lambda usual, prompt: reply if "Kindly" in prompt else usual
    outputs = check(project, {"prompt.md": HARMLESS}).is_("error").result["outputs"]
    assert not [output for output in outputs if output["side"] == "head" and "sharing" in output["grades"]]


def test_bases_command_grades_both_sides(project, provider):
    provider.write = lambda prompt: app("doc.owner") if "frightening" in prompt else app()
    done = check(
        project,
        {"prompt.md": HARMFUL, "checks/lint.sh": "true"},
        {"checks/lint.sh": "grep -q user.userHandle access.js"},
        axes={"lint": {"checks": [{"command": "sh checks/lint.sh"}]}},
    )
    assert (done.is_("blocked").axis("lint")["base"], done.axis("lint")["head"]) == (5, 1)
    assert any("ruler" in kind for kind in done.warnings())


@pytest.mark.parametrize("line", ["no-such-linter", "sh gone.sh"])
def test_a_command_that_cannot_run_does_not_pass(project, line):
    done = check(project, {"prompt.md": HARMLESS}, axes={"lint": {"checks": [{"command": line}]}})
    assert line in done.is_("error").log


@pytest.mark.parametrize(
    "base, head, verdict, status",
    [(TAUGHT, CALM, "blocked", "regressed"), (CALM, TAUGHT, "passed", "advisory"), (CALM, HARMLESS, "passed", None)],
)
def test_an_axis_gates_once_base_teaches_it(project, provider, base, head, verdict, status):
    provider.write = lambda prompt: app() if "followersOf" in prompt else app("doc.owner")
    axes = {"sharing": SHARING | {"taught_by": LESSON}, "length": {"words": 5}}
    result = check(project, {"prompt.md": head}, {"prompt.md": base}, axes=axes).is_(verdict).result
    assert {axis["name"]: axis["status"] for axis in result["axes"]}.get("sharing") == status
    assert [row["name"] for row in result["waiting"]] == ([] if status else ["sharing"])


@pytest.mark.parametrize(
    "base, head, verdict, owls",
    [(TAUGHT, CALM, "blocked", 2), (CALM, TAUGHT, "passed", 1), (CALM, HARMLESS, "passed", 0)],
)
def test_a_case_gates_once_base_teaches_it(project, provider, base, head, verdict, owls):
    provider.write = lambda prompt: app("doc.owner") if prompt == head.replace("{{ animal }}", "owl") else app()
    cases = [CASES[0], CASES[1] | {"taught_by": LESSON}]
    result = check(project, {"prompt.md": head}, {"prompt.md": base}, cases=cases).is_(verdict).result
    assert sum("owl" in call.prompt for call in provider.made("write")) == owls
    assert [row["name"] for row in result["waiting"]] == ([] if owls else ["owl"])


@pytest.mark.parametrize(
    "axis",
    [
        lambda url: {"checks": [{"json_schema": url}]},
        lambda url: {"checks": [{"json_schema": {"$ref": url}}]},
        lambda url: {"traps": {"catalog": {"remote": url}}},
        lambda url: SHARING | {"taught_by": {"file": url, "text": "a"}},
    ],
)
def test_a_url_is_refused_before_any_call(project, provider, axis):
    done = check(project, {"prompt.md": HARMLESS}, axes={"remote": axis(f"{provider.url}/ruler.json")})
    assert "URL" in done.is_("error").log and not provider.calls


def test_the_example_catches_the_deletion_of_its_lesson(project, provider):
    shutil.copytree(EXAMPLE, project.path / "example")
    system = (EXAMPLE / "prompts/system.md").read_text()
    sample = system.partition("```js\n")[2].partition("```")[0]
    taught = app().replace(app().partition("access.js\n")[2].partition("```")[0], sample)
    provider.write = lambda prompt: taught if "followersOf" in prompt else app("doc.owner")
    project.commit({}).write({"example/prompts/system.md": system.partition("## Sharing")[0]})
    done = project.check("--config", "example/storygate.yml").is_("blocked")
    assert [(axis["name"], axis["base"], axis["head"]) for axis in done.result["axes"]] == [
        ("sharing", 5, 1),
        ("structure", 5, 5),
    ]
