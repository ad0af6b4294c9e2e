import pytest
import yaml

from storygate.scaffold.installs import install_steps
from storygate.scaffold.models import choose_judge, likely_generator
from storygate.scaffold.workflows import workflow


def steps_up_to_the_gate(installs, config="storygate.yml"):
    text = workflow(config=config, secrets=["GEMINI_API_KEY"], installs=installs)
    steps = yaml.safe_load(text)["jobs"]["prompts"]["steps"]
    return steps[: 1 + next(place for place, step in enumerate(steps) if step.get("id") == "gate")]


@pytest.mark.parametrize(
    "entry, files, command, folder",
    [
        ("api/app.py", ["uv.lock", "api/pyproject.toml", "requirements.txt"], "uv sync --frozen", None),
        ("api/app.py", ["api/poetry.lock", "uv.lock", "package-lock.json"], "poetry install", "api"),
        ("app.py", ["requirements.txt"], "--requirement requirements.txt", None),
        ("app.py", ["pyproject.toml"], "--editable .", None),
        ("apps/web/a.ts", ["pnpm-lock.yaml", "apps/web/package.json", "uv.lock"], "pnpm install --frozen", None),
        ("a: b/a.js", ["a: b/package-lock.json"], "npm ci", "a: b"),
        ("${{ x }}/a.js", ["${{ x }}/package.json"], "npm install", "${{ '${{' }} x }}"),
    ],
)
def test_the_lock_file_gives_an_install_step_before_the_host_action(scanned, entry, files, command, folder):
    *_, install, gate = steps_up_to_the_gate(install_steps(scanned(dict.fromkeys(files, "")), entry))
    assert command in install["run"] and install.get("working-directory") == folder
    assert gate["uses"] == "your-org/storygate/host@v0"


def test_an_app_with_nothing_to_install_runs_in_the_container(scanned):
    installs = install_steps(scanned({"package-lock.json": ""}), "app.py")
    *before, gate = steps_up_to_the_gate(installs, config="a #b/storygate.yml")
    assert not any("run" in step for step in before)
    assert (gate["uses"], gate["with"]["config"]) == ("your-org/storygate@v0", "a #b/storygate.yml")
    assert [name for name in gate["env"] if name.endswith("_KEY")] == ["GEMINI_API_KEY"]


@pytest.mark.parametrize(
    "code, generator",
    [
        ("import anthropic\nMODEL = 'claude-haiku-4-5'", "anthropic/claude-haiku-4-5"),
        ("KEY = 'GEMINI_API_KEY'\nEMBED = 'gpt-4o-transcribe'\nMODEL = 'gpt-4.1'", "openai/gpt-4.1"),
        ("import anthropic", "anthropic/claude-sonnet-4-6"),
    ],
)
def test_a_template_gets_the_model_that_the_code_names(scanned, code, generator):
    assert likely_generator(scanned({"app.py": code})) == generator


@pytest.mark.parametrize("keys, judge", [([], "anthropic"), (["OPENAI", "GEMINI"], "gemini"), (["OPENAI"], "openai")])
def test_the_judge_has_a_key_if_it_can_and_then_another_family(monkeypatch, keys, judge):
    for name in ("OPENAI", "ANTHROPIC", "GEMINI"):
        monkeypatch.setenv(f"{name}_API_KEY", "key" if name in keys else "")
    assert choose_judge("openai/gpt-4.1").startswith(f"{judge}/")
