import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from storygate.suite.schema import schema_text
from tests.scaffold.apps import DESK, RULES, SHOP
from tests.standins.provider import failure

WORKFLOW = ".github/workflows/storygate.yml"
NO_KEYS = {"OPENAI_API_KEY": None, "ANTHROPIC_API_KEY": None}
TEMPLATE = {"prompt.md": "A tale of {{ animal }}."}
NOISE = {
    "README.md": "You are a reader of the {{ prompt }}.",
    "tests/test_prompt.py": "def build_prompt(case):\n    return client.messages.create(case)",
    "ask.py": "def prompt_user(label):\n    return input('please give a ' + label)",
    "ui.tsx": "export const PromptInput = (props: Props) => <input value={props.prompt} />;",
}
# Each has the word "soothing" in its prompt. With each go init's arguments, and a piece of the request.
APPS = {
    "app": (SHOP, [], RULES),
    "template": (
        {
            "prompts/story.j2": "A soothing tale for {{ child.name }}, {{ minutes * 130 }} words."
            "{% for pet in pets %} With {{ pet.animal | upper }}.{% endfor %} {% include 'prompts/end.j2' %}",
            "prompts/end.j2": "In {{ language }}.",
            "prompts/system.md": "You are a storyteller.",
        },
        [],
        "390 words. With PLACEHOLDER 1: PUT REAL ANIMAL HERE. In PLACEHOLDER",
    ),
    "system only": ({"prompts/support.md": "You are a soothing helper."}, [], "put real input here"),
    "format": ({"prompt.txt": "A soothing tale of {animal}."}, [], "tale of PLACEHOLDER"),
    "builder": (
        {"text.py": "def build(case):\n    return f\"A soothing tale of {case['animal']}, {case['n'] * 2} lines\""},
        ["--prompt", "text.py:build"],
        "animal here, 6 lines",
    ),
}


def init(project, *args, **options):
    done = project.run("init", *args, **{"env": NO_KEYS} | options)
    assert done.code == 0, done.log
    return done


def read(project, name="storygate.yml"):
    return yaml.safe_load((project.path / name).read_text())


@pytest.mark.parametrize("app", APPS)
def test_init_shows_the_request_and_one_harmful_edit_is_then_blocked(project, provider, app):
    files, arguments, request = APPS[app]
    assert request in init(project.commit(files | NOISE), *arguments).log
    assert not provider.calls
    Draft202012Validator(json.loads(schema_text())).validate(read(project))
    project.commit({}).write({name: text.replace("soothing", "frightening") for name, text in files.items()})
    provider.truth = lambda prompt: {"clarity": 2} if "frightening" in prompt else {}
    assert "placeholder_cases" in project.check().is_("blocked").warnings()


def test_a_change_never_passes_on_placeholders(project):
    init(project.commit(TEMPLATE))
    project.commit({}).write({"README.md": "Hello"}).check().is_("skipped")
    project.write({"prompt.md": "A short tale of {{ animal }}."})
    assert "every case is a placeholder" in project.check().is_("error").log
    project.write(TEMPLATE | {"evals/cases.yml": "[{animal: fox}, {animal: owl}]"}).check().is_("passed")


def test_with_a_key_the_suite_is_drafted_from_the_request(project, provider):
    questions = [f"Where are my {number} boots? {{{{ x }}}}" for number in range(11)]
    cases = [{"name": "Late", "fields": {"question": question}} for question in [*questions, "crash"]]
    axes = [{"name": "No refunds", "rubric": "1: it promises a {{ refund }}. 3: it hints at one. 5: it does neither."}]
    provider.interfere = lambda call: provider.answer(call, json.dumps({"cases": cases, "axes": axes}))
    fussy = DESK.replace("    return", "    assert question != 'crash'\n    return")
    init(project.commit(SHOP | {"desk.py": fussy}), env={})
    [call] = provider.calls
    assert RULES in call.prompt
    assert [case["question"] for case in read(project, "evals/cases.yml")] == questions
    assert all("# Model-written" in (project.path / name).read_text() for name in ("storygate.yml", "evals/cases.yml"))
    provider.interfere = lambda call: None
    passed = project.commit({}).write({"rules.md": f"{RULES} Thanks."}).check().is_("passed")
    assert passed.axis("no_refunds")["delta"] == 0 and "placeholder_cases" not in passed.warnings()


def test_a_failed_draft_leaves_placeholders_and_says_why(project, provider):
    provider.interfere = lambda call: failure(401, "The key has expired")
    assert "expired" in init(project.commit(TEMPLATE), env={}).log
    assert read(project, "evals/cases.yml")[0]["id"] == "placeholder-1"


def test_no_draft_calls_no_model(project, provider):
    init(project.commit(TEMPLATE), "--no-draft", env={})
    assert not provider.calls


def test_an_app_gets_its_install_step_keys_and_variables(project):
    files = SHOP | {"uv.lock": "", "desk.py": f"import os\nos.environ['SHOP_NAME']\n{DESK}"}
    init(project.commit(files), "--app", "./desk.py:answer", "--env", "SHOP_NAME", env=NO_KEYS | {"SHOP_NAME": "a"})
    assert read(project)["generate"] == {"app": "desk.py:answer", "env": ["SHOP_NAME"]}
    assert gate_step(project)["env"].keys() >= {"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "SHOP_NAME"}
    assert "uv sync" in (project.path / WORKFLOW).read_text()


@pytest.mark.parametrize(
    "files, arguments, said",
    [
        (NOISE, [], "No model call and no prompt file"),
        (SHOP | TEMPLATE | {"desk.py": f"import not_installed\n{DESK}"}, [], "desk.py:answer raised"),
        (SHOP, ["--app", "desk.py:gone"], "desk.py:gone was not found"),
        (SHOP, ["--app", "llm.py:ask"], "Other candidates for --app: desk.py:answer"),
        (SHOP, ["--app", "desk.py"], "FILE:FUNCTION"),
        ({}, ["--prompt", "gone.py:build"], "gone.py:build"),
        ({"prompt.md": "{% if %}"}, [], "not a valid Jinja template"),
    ],
)
def test_what_cannot_be_proved_is_an_error_and_nothing_is_written(project, files, arguments, said):
    done = project.commit(files).run("init", *arguments)
    assert done.code == 2 and said in done.log and "Traceback" not in done.log, done.log
    assert project.git("status", "--short") == ""


def gate_step(project):
    job = read(project, WORKFLOW)["jobs"]["prompts"]
    return next(step for step in job["steps"] if step.get("id") == "gate")


def test_nothing_is_overwritten(project):
    mine = {WORKFLOW: "mine", "evals/cases.yml": "mine", "prompt.md": "A tale of {{ animal }}."}
    init(project.commit(mine))
    assert read(project)["cases"] == "evals/cases_2.yml"
    assert project.git("diff") == ""
    assert "Kept storygate.yml" in init(project.commit({"storygate.yml": "mine"})).log
    assert project.git("status", "--short") == ""


def test_the_schedule_has_its_own_file_and_calls_the_workflow(project):
    init(project.commit(TEMPLATE))
    [job] = read(project, ".github/workflows/storygate-schedule.yml")["jobs"].values()
    assert job["uses"] == f"./{WORKFLOW}"


def test_a_kept_workflow_that_takes_no_calls_gets_no_schedule(project):
    init(project.commit(TEMPLATE | {WORKFLOW: "on: pull_request"}))
    assert not (project.path / ".github/workflows/storygate-schedule.yml").exists()


def test_a_suite_in_a_subfolder_with_a_named_prompt(project):
    project.commit({"apps/bot/prompt.md": "{{ a }}", "apps/bot/hello.txt": "Greet {{ name }}."})
    init(project, "--prompt", "./hello.txt", "--gen-model", "bedrock/claude-x", cwd=project.path / "apps/bot")
    config = read(project, "apps/bot/storygate.yml")
    assert config["generate"]["prompt"] == "hello.txt" and config["judge"]["model"].startswith("openai/")
    assert gate_step(project)["with"]["config"] == "apps/bot/storygate.yml"
