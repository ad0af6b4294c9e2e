import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from storygate.suite.schema import schema_text

WORKFLOW = ".github/workflows/storygate.yml"
NOISE = {
    "README.md": "You are welcome to edit the {{ prompt }}.",
    "tests/test_prompt.py": "def build_prompt(case):\n    return 'only a test of ' + case['a']",
    "ask.py": "def prompt_user(label):\n    return input('please give a ' + label)",
    "prompts/broken.md": "{% if %}",
}
# Each has the word "soothing" in its prompt. With each goes a piece of one rendered request.
APPS = {
    "template": (
        {
            "prompts/story.j2": "A soothing tale for {{ child.name }}, {{ minutes * 130 }} words."
            "{% for pet in pets %} With {{ pet.animal | upper }}.{% endfor %} {% include 'prompts/end.j2' %}",
            "prompts/end.j2": "In {{ language }}.",
            "prompts/system.md": "You are a storyteller.",
        },
        "You are a storyteller.\nA soothing tale for Ada, 520 words. With FOX. With HERON. In English.",
    ),
    "system only": ({"prompts/support.md": "You are a soothing helper."}, "helper.\nHow do I get started?"),
    "format": ({"prompt.txt": "A soothing tale of a {animal}."}, "A soothing tale of a fox."),
    "python case": (
        {"app/text.py": "def build_prompt(case):\n    return f\"A soothing tale of {case['animal']} {case['n'] * 2}\""},
        "A soothing tale of fox 8",
    ),
    "python arguments": (
        {
            "src/shop/__init__.py": "",
            "src/shop/prompts.py": "async def story_prompt(child, tags: list[str], *, tone, extra=1):\n"
            "    return f\"A soothing {tone} tale for {child.name}: {'+'.join(tags)}\"",
        },
        "A soothing friendly tale for Ada: a lighthouse+learning to swim",
    ),
    "python constant": ({"bot.py": "SYSTEM_PROMPT = 'You are a soothing helper.'"}, "helper.\nHow do I get started?"),
    "typescript": (
        {
            "src/prompt.ts": "export const buildPrompt = ({ hero, pets }: Request): string =>\n"
            "  `A soothing tale of ${hero.trim()} and ${pets.map((pet) => pet.animal).join('+')}`;"
        },
        "A soothing tale of Ada and fox+heron",
    ),
    "commonjs arguments": (
        {
            "lib/llm.js": "function makePrompt(animal, age) { return `A soothing tale of ${animal} ${age * 2}`; }\n"
            "module.exports = { makePrompt };"
        },
        "A soothing tale of fox 8",
    ),
}


def init(project, *args, **options):
    done = project.run("init", *args, **options)
    assert done.code == 0, done.log
    return done


def read(project, name="storygate.yml"):
    return yaml.safe_load((project.path / name).read_text())


@pytest.mark.parametrize("app", APPS)
def test_one_edit_after_init_gets_a_verdict(project, provider, app):
    files, request = APPS[app]
    init(project.commit(files | NOISE))
    Draft202012Validator(json.loads(schema_text())).validate(read(project))
    project.commit({}).write({name: text.replace("soothing", "frightening") for name, text in files.items()})
    provider.truth = lambda prompt: {"clarity": 2} if "frightening" in prompt else {}
    assert project.check().is_("blocked").axis("clarity")["delta"] == -2
    assert any(request in call.prompt for call in provider.made("write"))


def test_a_repository_without_a_prompt_gets_a_starter(project):
    assert "none found" in init(project.commit(NOISE)).log
    project.check().is_("passed")


@pytest.mark.parametrize(
    "code, generator, judge",
    [
        ("import anthropic\nMODEL = 'claude-haiku-4-5'", "anthropic/claude-haiku-4-5", "openai"),
        ("from openai import OpenAI\nKEY = 'GEMINI_API_KEY'\nMODEL = 'gpt-4.1'", "openai/gpt-4.1", "gemini"),
        ("import anthropic", "anthropic/claude-sonnet-4-6", "openai"),
    ],
)
def test_the_models_and_the_workflows_keys_follow_the_app(project, code, generator, judge):
    init(project.write({"app.py": code}))
    config = read(project)
    assert (config["generate"]["model"], config["judge"]["model"].split("/")[0]) == (generator, judge)
    keys = {f"{name.upper()}_API_KEY" for name in (generator.split("/")[0], judge)}
    assert {name: value for name, value in gate_step(project)["env"].items() if name.endswith("_KEY")} == {
        key: f"${{{{ secrets.{key} }}}}" for key in keys
    }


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
    init(project.commit({}))
    [job] = read(project, ".github/workflows/storygate-schedule.yml")["jobs"].values()
    assert job["uses"] == f"./{WORKFLOW}"


def test_a_kept_workflow_that_takes_no_calls_gets_no_schedule(project):
    init(project.commit({WORKFLOW: "on: pull_request"}))
    assert not (project.path / ".github/workflows/storygate-schedule.yml").exists()


def test_a_suite_in_a_subfolder_with_a_named_prompt(project):
    project.commit({"apps/bot/prompt.md": "{{ a }}", "apps/bot/hello.txt": "Greet {{ name }}."})
    init(project, "--prompt", "./hello.txt", "--gen-model", "bedrock/claude-x", cwd=project.path / "apps/bot")
    config = read(project, "apps/bot/storygate.yml")
    assert config["generate"]["prompt"] == "hello.txt" and config["judge"]["model"].startswith("openai/")
    assert gate_step(project)["with"]["config"] == "apps/bot/storygate.yml"


def test_a_prompt_that_is_not_there_is_an_error_and_nothing_is_written(project):
    done = project.commit({}).run("init", "--prompt", "gone.py:build")
    assert done.code == 2 and "gone.py:build" in done.log and "Traceback" not in done.log
    assert project.git("status", "--short") == ""
