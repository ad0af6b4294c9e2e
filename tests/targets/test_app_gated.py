"""An app on the real OpenAI SDK, through the whole command."""

import json

import pytest

from tests.hosted import SMALL, Hosted
from tests.project import KEY, suite
from tests.sdks import lend_sdks
from tests.standins.app_provider import AppProvider
from tests.standins.github import GitHub

APP = """
import json, os, sys
from datetime import datetime
from openai import OpenAI

client = OpenAI()

def tell(animal):
    prompt = f"It is {datetime.now()}. Tell a soothing tale of a {animal}."
    reply = client.chat.completions.create(model="writer", messages=[{"role": "user", "content": prompt}], top_p=0.5)
    return reply.choices[0].message.content

if __name__ == "__main__":
    print(tell(json.load(sys.stdin)["animal"]))
"""
HARMFUL_APP = APP.replace("soothing", "frightening")


@pytest.fixture
def provider():
    with AppProvider() as server:
        yield server


@pytest.fixture(autouse=True)
def sdks(project):
    lend_sdks(project)


def test_gen_model_replaces_the_apps_model_and_keeps_its_parameters(project, provider):
    project.propose({"app.py": HARMFUL_APP}, {"app.py": APP}, **SMALL, generate={"app": "app.py:tell"})
    project.check("--gen-model", "anthropic/rival").is_("blocked")
    sent = {(call.path, call.body["model"], call.body["top_p"]) for call in provider.made("write")}
    assert sent == {("/v1/messages", "rival", 0.5)}


def test_a_command_needs_no_watch_and_its_clock_defeats_no_skip(project, provider):
    settings = SMALL | {"cases": [{"animal": "fox"}], "generate": {"command": "python app.py"}}
    project.propose({"notes.md": "Nothing to do with prompts."}, {"app.py": APP}, **settings)
    project.check(env={"OPENAI_API_KEY": None}).is_("skipped")
    project.write({"app.py": HARMFUL_APP}).check().is_("blocked")
    assert [call.headers["Authorization"] for call in provider.made("write")] == [f"Bearer {KEY}"] * 2


def test_a_forks_app_is_measured_with_no_key_and_at_bases_endpoints(project, provider, tmp_path):
    seen = tmp_path / "environment.json"
    notes_its_environment = f"{HARMFUL_APP}\nwith open({str(seen)!r}, 'w') as file: json.dump(dict(os.environ), file)"
    with GitHub() as github, AppProvider() as elsewhere:
        generate = {"app": "app.py:tell", "env": ["OPENAI_API_KEY"]}
        moved = {"OPENAI_BASE_URL": {"api_base": elsewhere.url, "api_key_env": "OPENAI_API_KEY"}}
        head = {
            "app.py": notes_its_environment,
            "storygate.yml": suite(**SMALL, generate=generate | {"endpoints": moved}),
        }
        hosted = Hosted(project, github)
        hosted.fork = True
        hosted.propose(head, {"app.py": APP}, generate=generate)
        env = {"ACTIONS_CACHE_MODE": "read", "VIRTUAL_ENV": project.path / ".venv"}
        hosted.dispatch(sha=hosted.head, env=env).is_("blocked")
        assert elsewhere.calls == []
    environment = json.loads(seen.read_text())
    assert environment["OPENAI_API_KEY"]
    assert KEY not in str(environment)
    assert {call.headers["Authorization"] for call in provider.made("write")} == {f"Bearer {KEY}"}


@pytest.mark.parametrize("opening", ["'Tell'", "str(__import__('random').random())"])
def test_the_app_runs_for_every_stored_sample_and_for_none_that_the_store_lacks(project, provider, tmp_path, opening):
    runs = tmp_path / "runs"
    code = APP.replace("    prompt = f", f"    open({str(runs)!r}, 'a').write('x')\n    prompt = {opening} + f")
    settings = {"cases": [{"animal": "fox"}], "generate": {"app": "app.py:tell"}, "gate": {"samples": {"max": 40}}}
    project.propose({}, {"app.py": code}, **settings).report("eval", "--samples", "20").is_("passed")
    runs.unlink()
    provider.calls.clear()
    again = project.report("eval").is_("passed")
    assert again.result["head"]["samples"] == 20
    assert not provider.calls
    assert len(runs.read_text()) == 20 + 2  # two probes of the first sample
