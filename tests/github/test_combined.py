"""One status for several suites."""

import pytest
import yaml

from tests.github.test_pull_requests import LONG_OUTAGE, NO_KEY, two_suites
from tests.hosted import SMALL, WORKFLOW
from tests.project import HARMFUL, HARMLESS, suite
from tests.standins.github import example_event

SUITES = two_suites(a="tales", b="poems")
A, B, BOTH, PATTERN = "a/storygate.yml", "b/storygate.yml", "a/storygate.yml\nb/storygate.yml", "*/storygate.yml"


def workflow(*configs):
    steps = [{"uses": "your-org/storygate@v0", "with": {"config": config}} for config in configs]
    return {WORKFLOW: yaml.safe_dump({"on": ["pull_request"], "jobs": {"prompts": {"steps": steps}}})}


@pytest.mark.parametrize("config", [BOTH, PATTERN, "**/storygate.yml"])
def test_the_status_is_the_worst_of_the_suites(hosted, github, config):
    hosted.propose({"b/prompt.md": HARMFUL}, SUITES | {"storygate.yml": None}).gate(config=config)
    assert hosted.states() == hosted.states("storygate/poems") == ["pending", "failure"]
    assert hosted.states("storygate/tales") == ["pending", "success"]
    assert github.statuses[-1]["description"].startswith("2 suites. The worst is poems. Blocked: calm")


def test_it_follows_waivers_restarts_and_the_queue(hosted, provider):
    failed = hosted.propose({"a/prompt.md": HARMFUL, "b/prompt.md": HARMFUL}, SUITES).gate(config=PATTERN)
    hosted.say("/storygate waive tales/calm Meant")
    assert hosted.states()[-1] == "failure"
    entry = hosted.enqueue()
    hosted.gate_entry(entry, config=PATTERN, env=NO_KEY)
    assert hosted.states(sha=entry["head_sha"]) == ["pending", "failure"]

    hosted.say("/storygate waive poems/calm Meant")
    assert hosted.states()[-1] == "success"
    provider.calls.clear()
    assert hosted.gate(config=PATTERN, run=failed.id, attempt=2).code == 0
    hosted.gate_entry(entry, config=PATTERN)
    assert (hosted.states()[-1], hosted.states(sha=entry["head_sha"])[-1], provider.calls) == ("success", "success", [])


def test_it_follows_a_rerun(hosted):
    hosted.propose({"a/prompt.md": HARMLESS}, SUITES).gate(config=BOTH, env=NO_KEY)
    hosted.dispatch(config=BOTH)
    assert hosted.states() == ["pending", "error", "pending", "success"]


def test_waiving_the_unnamed_suite_does_not_pass_the_others(hosted):
    hosted.propose({"prompt.md": HARMFUL, "a/prompt.md": HARMFUL}, two_suites(a="tales"))
    hosted.gate(config=f"storygate.yml,{A}")
    hosted.github.statuses.append(hosted.github.statuses[-1] | {"context": "storygate/tales", "state": "error"})
    hosted.github.comments.pop()  # as if that suite's run had been cancelled
    hosted.say("/storygate waive calm Meant").is_("waived")
    assert (hosted.states("storygate/(unnamed)")[-1], hosted.states()[-1]) == ("success", "error")
    assert "success" not in hosted.states()


@pytest.mark.parametrize(
    ("change", "config", "state"),
    [
        ({B: None}, BOTH, "error"),
        ({B: None}, PATTERN, "error"),
        ({B: None} | workflow(A), A, "error"),
        (workflow(A), A, "failure"),
        (workflow("a/*.yml"), "a/*.yml", "failure"),
        ({B: suite(name="tales", **SMALL)}, PATTERN, "failure"),
    ],
)
def test_a_change_cannot_drop_a_suite(hosted, change, config, state):
    hosted.propose({"b/prompt.md": HARMFUL} | change, SUITES | workflow(BOTH)).gate(config=config)
    entry = hosted.enqueue()
    hosted.gate_entry(entry, config=config)
    assert hosted.states() == hosted.states(sha=entry["head_sha"]) == ["pending", state]


def test_a_suite_can_go_with_a_waiver(hosted):
    hosted.propose({B: None} | workflow(A), SUITES | workflow(BOTH)).gate(config=A)
    hosted.say("/storygate waive poems/all The feature is gone").is_("waived")
    entry = hosted.enqueue()
    hosted.gate_entry(entry, config=A)
    assert hosted.states()[-1] == hosted.states(sha=entry["head_sha"])[-1] == "success"


def test_a_rerun_with_the_default_branchs_workflow_keeps_a_suite_that_the_change_adds(hosted):
    added = {"c/storygate.yml": suite(name="songs", **SMALL)} | workflow(f"{BOTH}\nc/storygate.yml")
    hosted.propose(added, SUITES | workflow(BOTH)).dispatch(config=BOTH)
    assert hosted.states("storygate/songs") == hosted.states() == ["pending", "error"]  # it has no prompt


def test_a_moved_suite_is_gated_once(hosted, project):
    hosted.propose({}, SUITES)
    project.git("mv", "b", "c")
    assert hosted.push({}).gate(config=PATTERN).code == 0
    assert hosted.states("storygate/poems") == hosted.states() == ["pending", "success"]


@pytest.mark.parametrize(
    ("other", "written"), [("storygate.yml", ""), ("storygate.yml", "${{ matrix.config }}"), ("c.yml", "c.yml")]
)
def test_an_unnamed_suite_in_a_later_step_keeps_its_status(hosted, other, written):
    hosted.propose({"prompt.md": HARMFUL}, SUITES | workflow(BOTH, written) | {other: suite(**SMALL)})
    assert f"leaves out {other}" in hosted.gate(config=BOTH, run=7).log
    hosted.gate(config=other, run=7).is_("blocked")
    assert hosted.states() == ["pending", "failure"]


def test_an_unnamed_suite_in_a_step_that_no_workflow_shows_keeps_its_status(hosted):
    hosted.propose({"prompt.md": HARMFUL}, SUITES).gate(run=7).is_("blocked")
    hosted.gate(config=BOTH, run=7)
    assert hosted.states() == ["pending", "failure"]


def test_a_named_suite_alone_speaks_only_for_itself(hosted):
    hosted.propose({"b/prompt.md": HARMFUL}, SUITES).gate(config=A).is_("skipped")
    assert (hosted.states("storygate/tales"), hosted.states()) == (["pending", "success"], [])


def test_a_verdict_that_could_not_be_posted_does_not_leave_an_older_green_standing(hosted, github, provider):
    hosted.propose({"b/prompt.md": HARMLESS}, SUITES).gate(config=BOTH)
    provider.truth = lambda prompt: {"calm": 2} if "Kindly" in prompt else {}
    github.interfere = lambda request: LONG_OUTAGE if (request.body or {}).get("context") == "storygate/poems" else None
    hosted.dispatch(config=BOTH, fresh="true")
    assert hosted.states()[-1] == "error"


def test_a_pattern_fills_the_store_and_one_that_matches_nothing_is_an_error(hosted):
    hosted.propose({}, SUITES)
    filled = hosted.job("push", example_event("push") | {"ref": "refs/heads/main"}, config=PATTERN).run()
    assert (filled.code, len(list(filled.out.glob("*/result.json")))) == (0, 2)
    assert "matches no committed file" in hosted.gate(config="apps/*/storygate.yml").is_("error").log
    assert hosted.states() == ["pending", "error"]
