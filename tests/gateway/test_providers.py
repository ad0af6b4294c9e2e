"""Wire formats, keys, and bad days at the provider."""

import itertools
import socket
import subprocess
import sys
import threading
import time

import pytest

from storygate.gateway.names import maker
from storygate.suite.config import Model
from tests.project import HARMFUL, HARMLESS, KEY
from tests.standins.provider import failure
from tests.standins.server import HANG_UP, Response

ONCE = {"samples": 1}


@pytest.mark.parametrize("name", ["anthropic/claude-sonnet-4-6", "anthropic/unlisted", "openai/gpt-4o"])
def test_a_judge_gets_structured_output_at_temperature_zero(project, provider, name):
    run = project.propose({"prompt.md": HARMFUL}, judge={"model": name}, gate=ONCE).check().is_("blocked")
    call = provider.made("judge")[0]
    assert call.path == ("/v1/messages" if "anthropic" in name else "/v1/chat/completions")
    assert call.body["temperature"] == 0
    assert call.body.keys() & {"response_format", "output_format", "output_config", "tools"}
    assert "frightening" not in call.prompt and "soothing" not in call.prompt
    assert ("floating_alias" in run.warnings()) == (name == "openai/gpt-4o")


def test_anthropic_writes_and_a_known_price_is_counted(project, provider):
    generate = {"model": "anthropic/claude-sonnet-4-6", "prompt": "prompt.md"}
    run = project.propose({"prompt.md": HARMFUL}, generate=generate, gate=ONCE).check().is_("blocked")
    assert run.result["head"]["usage"]["cost"] == pytest.approx(100 * 3e-6 + 100 * 15e-6)
    assert run.result["spend"]["cost"] is None
    assert "openai/critic" in run.warnings()["unknown_price"]


def test_a_reply_that_counts_no_tokens_has_an_unknown_cost(project, provider):
    provider.tokens = (0, 0)
    run = project.propose({"prompt.md": HARMLESS}, judge={"model": "openai/gpt-4o"}, gate=ONCE).check().is_("passed")
    assert "openai/gpt-4o" in run.warnings()["unknown_price"]


@pytest.mark.parametrize("option", ["temperature", "response_format"])
def test_a_judging_option_that_the_model_refuses_is_dropped(project, provider, option):
    provider.interfere = lambda call: failure(400, f"Unsupported: {option}") if option in call.body else None
    project.propose({"prompt.md": HARMFUL}, gate=ONCE).check().is_("blocked")


def test_a_generation_parameter_is_never_dropped(project, provider):
    provider.interfere = lambda call: failure(400, "Unsupported: temperature")
    generate = {"model": "openai/writer", "prompt": "prompt.md", "params": {"temperature": 0}}
    project.propose({"prompt.md": HARMFUL}, generate=generate, gate=ONCE).check().is_("error")
    assert all(call.body["temperature"] == 0 for call in provider.calls)


def test_passing_faults_are_retried_by_one_layer(project, provider):
    faults = [failure(429, Retry_After=0), failure(503), HANG_UP, Response(b"<html>"), Response({"choices": []})]
    provider.interfere = lambda call: faults.pop() if faults else None
    run = project.propose({"prompt.md": HARMFUL}, gate=ONCE).check().is_("blocked")
    assert run.result["spend"]["calls"] == len(provider.calls) == 34 + 5
    assert not run.result["failures"]


@pytest.mark.parametrize("refusal", [failure(401, f"Bad key {KEY}"), failure(429, "insufficient_quota"), failure(404)])
def test_what_can_never_succeed_is_not_retried_and_no_key_is_told(project, provider, refusal):
    provider.interfere = lambda call: refusal
    run = project.propose({"prompt.md": HARMFUL}, gate=ONCE).check().is_("error")
    assert len(provider.calls) <= 16
    assert KEY not in run.log + "".join(file.read_text() for file in run.out.iterdir())


def test_concurrency_backs_off_to_what_the_provider_allows(project, provider):
    places = threading.Semaphore(3)

    def crowded(call):
        if not places.acquire(blocking=False):
            return failure(429)
        time.sleep(0.05)
        return places.release()

    provider.interfere = crowded
    run = project.propose({"prompt.md": HARMFUL}).check().is_("blocked")
    assert not run.result["failures"]
    assert len(provider.calls) > 66


def test_outputs_paid_for_outlive_a_broken_judge(project, provider):
    provider.interfere = lambda call: failure(401) if call.kind != "write" else None
    project.propose({"prompt.md": HARMFUL}, gate=ONCE).check().is_("error")
    provider.interfere = lambda call: None
    project.check().is_("blocked")
    assert len(provider.made("write")) == 16


APP = """
import json, os, urllib.request

def tell(animal):
    body = {"model": "gpt-4o", "messages": [{"role": "user", "content": open("prompt.md").read() + animal}]}
    address, headers = os.environ["OPENAI_BASE_URL"] + "/chat/completions", {"Content-Type": "application/json"}
    reply = urllib.request.urlopen(urllib.request.Request(address, json.dumps(body).encode(), headers))
    return json.load(reply)["choices"][0]["message"]["content"]
"""


@pytest.mark.parametrize("is_judged", [False, True])
def test_litellm_is_imported_only_to_make_a_call_of_storygates_own(project, provider, is_judged):
    def check():
        line = [sys.executable, "-X", "importtime", "-c", "from storygate.cli.main import main; main()", "check"]
        done = subprocess.run(line, cwd=project.path, env=project.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
        return "litellm" in done.stderr

    graded = {} if is_judged else {"judge": None, "axes": {"length": {"words": 100}}}
    settings = {"generate": {"app": "app.py:tell"}, "cases": [{"animal": "fox"}], "variety": False, "gate": ONCE}
    project.propose({"prompt.md": HARMLESS}, {"app.py": APP}, **settings, **graded)
    if is_judged:
        project.check().is_("passed")
    assert not check()
    assert len(provider.calls) == (4 if is_judged else 2)


def test_two_runs_at_once_run_a_command_once_for_each_sample(project):
    generate = {"command": f"sleep 1; echo >> {project.root / 'runs'}; cat prompt.md"}
    settings = {"watch": ["prompt.md"], "cases": [{"animal": "fox"}], "judge": None, "axes": {"length": {"words": 8}}}
    project.propose({"prompt.md": HARMLESS}, generate=generate, gate=ONCE, **settings)
    runs = [project.start("check")[0] for _ in range(2)]
    for process in runs:
        process.join()
    assert [process.exitcode for process in runs] == [0, 0]
    assert len((project.root / "runs").read_text()) == 2 + 2 * 2  # each run also probes each side once


def test_a_missing_key_or_a_dead_judge_is_found_before_any_call(project, provider):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        judge = {"model": "openai/c", "api_key_env": "MINE", "api_base": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        project.propose({"prompt.md": HARMFUL}, judge=judge, limits={"retry_timeout": 1})
        assert "MINE is not set" in project.check(env={"MINE": ""}).is_("error").log
        assert "Could not connect" in project.check(env={"MINE": KEY}).is_("error").log
    assert not provider.calls


def test_an_unscored_output_is_asked_about_again_then_replaced(project, provider):
    unreadable = iter(["Lovely."] * 2)
    provider.phrase = lambda reply, prompt: next(unreadable, reply) if "Kindly" in prompt and "owl" in prompt else reply
    run = project.propose({"prompt.md": HARMLESS}, gate=ONCE).check().is_("passed")
    assert [failed["case"] for failed in run.result["failures"]] == ["owl"]
    assert (run.result["head"]["samples"], "unscored" in run.warnings()) == (8, True)
    again = project.check().is_("passed").result
    assert (again["spend"]["calls"], again["failures"]) == (0, run.result["failures"])


@pytest.mark.parametrize("reply", [{"text": ""}, {"text": "", "refusal": "I won't."}])
def test_failures_that_lean_to_head_never_pass(project, provider, reply):
    turns = {}

    def every_other_time(call):
        if "Kindly" in call.prompt and next(turns.setdefault(call.prompt, itertools.cycle([True, False]))):
            return provider.answer(call, **reply)
        return None

    provider.interfere = every_other_time
    project.propose({"prompt.md": HARMLESS})
    assert reply.get("refusal", "empty") in project.check().is_("error").log
    provider.interfere = lambda call: None
    project.check().is_("error")  # repeating it doesn't wash the failures out
    project.check("--fresh").is_("passed")


def test_a_cut_off_output_is_graded_and_a_cut_off_grade_is_not(project, provider):
    provider.interfere = lambda call: provider.answer(call, "Once", cut_off=True) if call.kind == "write" else None
    project.propose({"prompt.md": HARMLESS}, gate=ONCE, variety=False)
    assert "16 outputs" in project.check().is_("passed").warnings()["cut_off"]
    provider.interfere = lambda call: provider.answer(call, '{"calm": 5, "charm": 5}', cut_off=True)
    assert "cut off" in project.check("--fresh").is_("error").log


@pytest.mark.parametrize(
    ("name", "made_by"),
    [
        ("bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0", "anthropic"),
        ("vertex_ai/claude-opus-4@20250514", "anthropic"),
        ("openrouter/openai/gpt-5", "openai"),
        ("azure/o3-mini", "openai"),
        ("openai/meta-llama/Llama-3.3-70B", "meta"),
        ("ollama/gemma3", "google"),
        ("local/HuggingFaceTB/SmolLM2-360M-Instruct", "huggingface"),
        ("azure/our-deployment", "our-deployment"),
    ],
)
def test_the_maker_is_known_behind_any_host(name, made_by):
    assert maker(Model(model=name)) == made_by


def test_a_declared_family_gives_the_warning(project):
    generate = {"model": "openai/alias", "prompt": "prompt.md", "family": "OpenAI"}
    project.propose({"prompt.md": HARMLESS}, generate=generate, judge={"model": "openai/gpt-4o"}, gate=ONCE)
    assert "same_family" in project.check().is_("passed").warnings()
