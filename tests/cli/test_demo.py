"""The demo, with hosted model names answered by the stand-in provider."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from storygate.demo import choices, display
from tests.standins.provider import failure

HOSTED = ("--gen-model", "openai/writer", "--judge-model", "anthropic/critic")


@pytest.fixture
def demo(project, provider, tmp_path):
    provider.truth = lambda prompt: {"calm": 2, "excitement": 5} if "monster" in prompt else {"excitement": 1}
    return lambda *args, **options: project.report("demo", *HOSTED, *args, cwd=tmp_path, **options)


def test_the_harmful_edit_is_blocked_and_its_comment_shown(demo, provider):
    outcome = demo()
    assert (outcome.code, outcome.result["verdict"]) == (0, "blocked"), outcome.log
    assert (outcome.axis("calm")["delta"], outcome.axis("excitement")["delta"]) == (-2, 4)
    _, _, comment = outcome.log.partition("The comment that a reviewer would get")
    assert [edit["added"] for edit in outcome.result["blame"]["edits"]] == [choices.EDITS["harmful"][2]]
    assert "the gate's verdict is: passed" in comment
    assert "That is how its calm reads." in comment
    assert "<details>" not in comment and "huggingface.co" not in outcome.log
    assert not any({"temperature", "max_tokens"} & call.body.keys() for call in provider.made("write"))


def test_the_harmless_edit_is_measured_and_passes_whatever_the_users_git_settings(demo, provider, tmp_path):
    (tmp_path / "ignore").write_text("*.md\n")
    settings = f"[commit]\ngpgsign = true\n[core]\nexcludesFile = {tmp_path / 'ignore'}\n"
    (tmp_path / "gitconfig").write_text(settings)
    demo("--edit", "harmless", env={"GIT_CONFIG_GLOBAL": tmp_path / "gitconfig"}).is_("passed")
    assert any(choices.EDITS["harmless"][2] in call.prompt for call in provider.made("write"))


def test_no_verdict_is_a_failure(demo, provider):
    provider.interfere = lambda call: failure(401)
    assert "Check its API key" in demo().is_("error").log


def test_downloads_are_announced_with_their_sizes(capsys):
    display.introduce(choices.WRITER, choices.JUDGE, "harmful")
    told = capsys.readouterr().out
    assert "huggingface.co" in told and "granite-3.3-2b-instruct (5.1 GB)" in told


@pytest.mark.parametrize(
    ("args", "locks"),
    [
        ((), "runtime local"),
        (HOSTED, "runtime"),
        (HOSTED[:2], "runtime local"),
        ((*HOSTED[:2], "--judge-model=local/critic"), "runtime local"),
    ],
)
def test_the_script_installs_local_models_only_when_one_is_used(tmp_path, args, locks):
    for name in ("scripts/install", ".venv/bin/storygate"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text('#!/bin/sh\necho "$@"\n')
        (tmp_path / name).chmod(0o755)
    script = shutil.copy(Path(__file__).parents[2] / "scripts/demo", tmp_path / "scripts")
    told = subprocess.check_output([script, *args], text=True, env={"PATH": os.environ["PATH"]})
    assert told.splitlines() == [locks, " ".join(["demo", *args])]
