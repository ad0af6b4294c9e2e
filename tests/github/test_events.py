import pytest

from tests.github.test_pull_requests import NO_KEY
from tests.hosted import NUMBER, SMALL
from tests.project import HARMFUL, HARMLESS, suite
from tests.standins.github import example_event

EMPTY_STORE = {"STORYGATE_CACHE_DIR": "../empty"}


@pytest.mark.parametrize(
    ("prompt", "verdict", "state"), [(HARMLESS, "passed", "success"), (HARMFUL, "blocked", "failure")]
)
def test_the_queue_relays_a_verdict_on_the_same_prompts(hosted, prompt, verdict, state):
    hosted.propose({"prompt.md": prompt}).gate().is_(verdict)
    comments, entry = hosted.comments(), hosted.advance_main({"README.md": "Hello"}).enqueue()
    assert f"pull request {NUMBER}" in hosted.gate_entry(entry, env=NO_KEY | EMPTY_STORE).is_(verdict).summary
    assert (hosted.states(sha=entry["head_sha"]), hosted.comments()) == (["pending", state], comments)


@pytest.mark.parametrize(
    "moved", [{"mood.md": "frightening"}, {"storygate.yml": suite(**SMALL | {"judge": {"model": "openai/other"}})}]
)
def test_the_queue_measures_again_when_the_prompts_or_the_ruler_moved(hosted, provider, moved):
    hosted.propose({"prompt.md": HARMLESS + "{% include 'mood.md' %}"}, {"mood.md": "quiet"}).gate().is_("passed")
    provider.truth = lambda prompt: {"calm": 2} if "Kindly" in prompt else {}
    hosted.gate_entry(hosted.advance_main(moved).enqueue(), env=EMPTY_STORE).is_("blocked")


def test_the_last_entry_of_a_batch_answers_for_those_ahead(hosted, project):
    hosted.propose({"prompt.md": HARMFUL})
    project.git("switch", "--quiet", "--create", "docs", "main")
    project.commit({"README.md": "Hello"})
    last = hosted.enqueue(ahead=hosted.enqueue()["head_sha"], branch="docs", number=NUMBER + 1)
    hosted.gate_entry(last).is_("blocked")
    assert hosted.comments() == []
    hosted.gate().is_("blocked")
    hosted.say("/storygate waive calm Meant").is_("waived")
    hosted.gate_entry(last, env=NO_KEY | EMPTY_STORE).is_("waived")


def test_a_push_fills_the_store_and_a_schedule_reaches_the_models(hosted, github, provider):
    hosted.propose({"prompt.md": HARMLESS})
    hosted.job("push", example_event("push") | {"ref": "refs/heads/topic"}, "topic").run().is_("skipped")
    assert provider.calls == []
    hosted.job("push", example_event("push") | {"ref": "refs/heads/main"}).run().is_("passed")
    provider.calls.clear()
    hosted.job("schedule", {"schedule": "23 4 * * *"}).run().is_("passed")
    assert provider.made("write") and provider.made("judge")
    assert github.requests == []
    provider.calls.clear()
    hosted.gate().is_("passed")
    assert {"Kindly" in call.prompt for call in provider.made("write")} == {True}


@pytest.mark.parametrize(
    ("event", "inputs", "why"),
    [
        ("pull_request_target", {}, "fork's code"),
        ("release", {}, "Use one of pull_request"),
        ("pull_request", {"fresh": "maybe"}, "true or false"),
        ("pull_request", {"shard": "3/2"}, "3/2"),
        ("workflow_dispatch", {}, "needs the input `pr`"),
        ("workflow_dispatch", {"pr": "twelve"}, "such as 12"),
        ("workflow_dispatch", {"pr": "404"}, "pulls/404"),
        ("workflow_dispatch", {"pr": f"#{NUMBER}", "sha": "xyz"}, "but the head"),
    ],
)
def test_a_refused_job_says_why_and_posts_nothing(hosted, github, event, inputs, why):
    outcome = hosted.propose({"prompt.md": HARMFUL}).gate(event=event, ref=None, **inputs).is_("error")
    assert why in outcome.log
    assert (outcome.outputs["verdict"], github.statuses, github.comments) == ("error", [], [])


def test_outside_github_the_command_points_to_check(project):
    outcome = project.run("action")
    assert (outcome.code, "storygate check" in outcome.log) == (2, True)
