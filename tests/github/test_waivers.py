import re

import pytest

from tests.github.test_pull_requests import NO_KEY, two_suites
from tests.project import CALM, HARMFUL, HARMLESS
from tests.standins.provider import failure

RESTART = "actions/re-run-workflow-failed-jobs"


def test_a_waiver_lasts_until_the_prompt_changes(hosted, github, provider):
    failed = hosted.propose({"prompt.md": HARMFUL}).gate().is_("blocked")
    provider.calls.clear()
    hosted.say("/storygate waive Calm It is for Halloween", env=NO_KEY).is_("waived")
    [comment] = hosted.comments()
    assert all(text in comment for text in ("It is for Halloween", "maintainer", "hush hush"))
    assert hosted.states()[-1] == "success"
    assert [request.arguments["run_id"] for request in github.made(RESTART)] == [str(failed.id)]

    hosted.gate(run=failed.id, attempt=2).is_("waived")
    hosted.push({"README.md": "Hello"}).gate().is_("waived")
    assert (provider.calls, hosted.states()[-1]) == ([], "success")
    hosted.push({"prompt.md": f"{HARMFUL} Really."}).gate().is_("blocked")
    hosted.push({"prompt.md": HARMFUL}).gate().is_("blocked")


def test_a_new_attempt_repairs_a_status_that_a_cancel_left_behind(hosted, github):
    failed = hosted.propose({"prompt.md": HARMFUL}).gate().is_("blocked")
    hosted.say("/storygate waive calm Meant").is_("waived")
    github.statuses.append(github.statuses[-1] | {"state": "error"})
    hosted.gate(run=failed.id, attempt=2).is_("waived")
    assert hosted.states()[-1] == "success"


def test_each_axis_needs_its_own_waiver(hosted, github, provider):
    provider.truth = lambda prompt: {"calm": 2, "charm": 2} if "frightening" in prompt else {}
    hosted.propose({"prompt.md": HARMFUL}).gate().is_("blocked")
    hosted.say("/storygate waive calm Meant").is_("blocked")
    assert (hosted.states()[-1], github.made(RESTART)) == ("failure", [])
    github.denied = {"actions"}
    hosted.say("/storygate waive charm Meant too").is_("waived")
    assert hosted.states()[-1] == "success"


def test_a_refusal_says_why_and_changes_nothing(hosted, github):
    def refused(why, body="/storygate waive calm Meant", created=None, **options):
        job = hosted.comment_job(body, **options)
        if created:
            event = job.temp / "event.json"
            event.write_text(event.read_text().replace(github.comments[-1]["created_at"], created))
        statuses = list(github.statuses)
        assert why in job.run().is_("error").log
        assert why in hosted.comments()[-1]
        assert github.statuses == statuses
        return job

    hosted.propose({"prompt.md": HARMFUL})
    refused("No result is shown")
    hosted.gate().is_("blocked")
    refused("write access", login="reader")
    refused("These are: `calm`", "/storygate waive charm Meant")
    refused("No suite named", "/storygate waive poems/calm Meant")
    refused("new result came after", created="2020-01-01T00:00:00Z")
    hosted.push({"README.md": "Hello"})
    job = refused("head has moved on")
    comments = hosted.comments()
    job.run().is_("error")
    assert hosted.comments() == comments


@pytest.mark.parametrize(("body", "action"), [("Try /storygate", "created"), ("/storygate waive all Meant", "edited")])
def test_other_comments_are_let_be(hosted, github, body, action):
    hosted.propose({}).say(body, action=action).is_("skipped")
    assert github.requests == []


def test_a_waiver_that_cannot_be_recorded_turns_nothing_green(hosted, github):
    hosted.propose({"prompt.md": HARMFUL}).gate().is_("blocked")
    github.denied = {"comments"}
    hosted.say("/storygate waive calm Meant").is_("error")
    assert hosted.states()[-1] == "failure"


def test_waive_all_lets_the_repair_of_a_broken_base_through_the_queue(hosted):
    hosted.propose({"prompt.md": CALM}, {"prompt.md": "{{ villain }}"}).gate().is_("error")
    assert "waive all" in hosted.say("/storygate waive calm It repairs main").is_("error").log
    hosted.say("/storygate waive all It repairs main").is_("waived")
    assert hosted.states()[-1] == "success"
    hosted.push({"README.md": "Hello"}).gate().is_("waived")
    hosted.gate_entry(hosted.advance_main({"NOTES.md": "Hello"}).enqueue()).is_("waived")


@pytest.mark.parametrize(
    ("broken", "settings"),
    [
        ("def build(case):\n    raise KeyError(object())\n", {}),
        ("import no_such_package\n", {}),
        ("def build(case:\n", {}),
        ("def build(case):\n    return open(__file__ + '.txt').read()\n", {}),
        ("def build(case:\n", {"setup": "python3 $PWD/app.py"}),
    ],
)
def test_a_base_whose_code_is_broken_gives_the_same_error_each_run(hosted, broken, settings):
    generate = {"model": "openai/writer", "prompt": "app.py:build"} | settings
    hosted.propose({"app.py": "def build(case):\n    return 'A tale'\n"}, {"app.py": broken}, generate=generate)
    hosted.gate().is_("error")
    hosted.say("/storygate waive all It repairs main").is_("waived")
    hosted.gate_entry(hosted.enqueue()).is_("waived")


def test_a_waived_error_lifts_no_other_error_and_no_later_drop(hosted, provider):
    provider.interfere = lambda call: failure(401, f"The key has expired (request req_{len(provider.calls)}).")
    hosted.propose({"prompt.md": HARMFUL}).gate().is_("error")
    hosted.say("/storygate waive all Wording only").is_("waived")
    hosted.push({"README.md": "Hello"}).gate().is_("waived")
    provider.interfere = lambda call: failure(404, "No such model.")
    hosted.gate().is_("error")
    provider.interfere = lambda call: None
    assert "lifts nothing that has come up since" in hosted.gate().is_("blocked").summary
    hosted.gate_entry(hosted.enqueue()).is_("blocked")


def test_all_on_a_block_lifts_no_later_error_and_no_other_axis(hosted, provider):
    hosted.propose({"prompt.md": HARMFUL}).gate().is_("blocked")
    hosted.say("/storygate waive all Meant").is_("waived")
    hosted.dispatch(fresh="true", env=NO_KEY).is_("error")
    hosted.say("/storygate waive all No key today").is_("waived")
    hosted.dispatch(fresh="true").is_("waived")
    provider.truth = lambda prompt: {"calm": 2, "charm": 2} if "frightening" in prompt else {}
    later = hosted.dispatch(fresh="true").is_("blocked")
    assert (later.axis("calm")["status"], later.axis("charm")["status"]) == ("waived", "regressed")


def test_all_is_refused_when_another_axis_fell_after_it_was_written(hosted, github, provider):
    hosted.propose({"prompt.md": HARMFUL}).gate().is_("blocked")
    hosted.edit_state(lambda state: setattr(state, "since", 0))
    jobs = [hosted.comment_job("/storygate waive all Meant") for _ in range(2)]
    for job in jobs:
        event = job.temp / "event.json"
        event.write_text(re.sub(r'"created_at": "[^"]*"', '"created_at": "2020-01-01T00:00:00Z"', event.read_text()))
    hosted.dispatch().is_("blocked")
    jobs[0].run().is_("waived")
    provider.truth = lambda prompt: {"calm": 2, "charm": 2} if "frightening" in prompt else {}
    hosted.dispatch(fresh="true").is_("blocked")
    assert "new result came after" in jobs[1].run().is_("error").log


def test_a_waiver_for_prompts_that_do_not_render_holds_for_its_commit_alone(hosted):
    hosted.propose({"prompt.md": "{{ villain }}"}).gate().is_("error")
    hosted.say("/storygate waive all Known").is_("waived")
    hosted.gate().is_("waived")
    hosted.gate_entry(hosted.enqueue()).is_("waived")
    hosted.push({"prompt.md": "{{ monster }}"}).gate().is_("error")


def test_a_waiver_given_during_a_run_is_kept(hosted, provider):
    hosted.propose({"prompt.md": HARMFUL}).gate().is_("blocked")
    waivers = iter([hosted.comment_job("/storygate waive calm Meant")])

    def waive_once(call):
        if job := next(waivers, None):
            job.run()

    provider.interfere = waive_once
    hosted.dispatch(fresh="true").is_("waived")
    assert hosted.states()[-1] == "success"


def test_waivers_among_several_suites(hosted, github, provider):
    prompts = {"a/prompt.md": HARMFUL, "b/prompt.md": HARMFUL, "c/prompt.md": HARMLESS}
    config = ",".join(f"{folder}/storygate.yml" for folder in "abc")
    failed = hosted.propose(prompts, two_suites(a="tales", b="poems", c="songs")).gate(config=config)
    hosted.say("/storygate waive tales/calm Meant").is_("waived")
    assert (hosted.states("storygate/tales")[-1], hosted.states("storygate/poems")[-1]) == ("success", "failure")
    assert github.made(RESTART) == []
    assert hosted.say("/storygate waive calm Meant in both").code == 0
    assert (hosted.states("storygate/poems")[-1], len(github.made(RESTART))) == ("success", 1)
    provider.calls.clear()
    assert hosted.gate(config=config, run=failed.id, attempt=2).outputs["verdict"] == "waived"
    assert provider.calls == []
