"""The action in this process, with built results in place of the engine: axes in doubt, and each of the hashes."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from storygate.github import merge_queue, pulls
from storygate.github.inputs import Inputs
from storygate.github.job import Job
from storygate.github.release_0_1 import migrated_result
from storygate.github.reports import Reports
from storygate.github.state import unpack
from storygate.github.step import Step
from storygate.result import AxisResult, Result, Side
from tests.github.test_waivers import RESTART
from tests.hosted import NUMBER
from tests.project import HARMFUL
from tests.standins.github import example_event

STORED = Path(__file__).parents[1] / "stored"


def axis(name, status, **fields):
    head = 2 if status == "regressed" else 3.8
    return AxisResult(
        name=name, kind="rubric", base=4, head=head, delta=head - 4, max_drop=0.3, status=status, **fields
    )


class Engine:
    """`calm` blocks, which leaves `charm` unfinished unless `calm` is waived."""

    def __init__(self):
        self.base = Side(commit="b", prompt_sha="base", source_sha="base files")
        self.head = Side(commit="h", prompt_sha="head", source_sha="head files")
        self.ruler_sha, self.charm, self.errors = "ruler", "ok", []
        self.meanwhile = lambda: None
        self.runs = []

    def _blank(self, config, options):
        update = {} if options.format_1_hashes else {"format_1_sha": None}
        base, head = (side.model_copy(update=update) for side in (self.base, self.head))
        return Result(verdict="error", config=config, base=base, head=head, ruler_sha=self.ruler_sha)

    def preview(self, base, head, config, options):
        return SimpleNamespace(changed=True, result=self._blank(config, options))

    def check(self, base, head, config, options):
        self.runs.append(options)
        self.meanwhile()
        result = self._blank(config, options)
        if self.errors:
            return result.model_copy(update={"errors": self.errors})
        finished = "calm" in options.waived(result.head)
        charm = axis("charm", self.charm) if finished else axis("charm", "ok", settled=False, unfinished=True)
        return result.model_copy(update={"verdict": "blocked", "axes": [axis("calm", "regressed"), charm]})


@pytest.fixture
def engine(monkeypatch, hosted):
    built = Engine()
    monkeypatch.setattr(pulls, "check", built.check)
    monkeypatch.setattr(merge_queue, "check", built.check)
    monkeypatch.setattr(merge_queue, "preview", built.preview)
    hosted.propose({"prompt.md": HARMFUL})
    return built


def run_here(job, handler):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(job.workspace)
        for name, value in job.env.items():
            patch.setenv(name, str(value))
        handler(Step(Job.read(), Inputs.read(), Reports(job.temp / "out")))
    return Result.model_validate_json((job.temp / "out/result.json").read_text())


def gate(hosted, **options):
    return run_here(hosted.pull_job(**options), pulls.on_pull_request)


def gate_entry(hosted):
    entry, payload = hosted.enqueue(), example_event("merge_group")
    payload["merge_group"] |= entry
    return run_here(hosted.job("merge_group", payload, entry["head_ref"]), merge_queue.on_merge_group)


@pytest.mark.parametrize("typed", ["calm", "all"])
@pytest.mark.parametrize(("charm", "state"), [("ok", "success"), ("regressed", "failure")])
def test_axes_in_doubt_are_settled_by_the_restarted_job(hosted, github, engine, typed, charm, state):
    engine.charm = charm
    gate(hosted, run=7)
    assert hosted.say(f"/storygate waive {typed} Meant").code == 0
    [comment] = hosted.comments()
    assert "Pending: calm is waived, but charm is still in doubt" in comment and "the means decided" not in comment
    assert [request.arguments["run_id"] for request in github.made(RESTART)] == ["7"]
    gate(hosted, run=7, attempt=2)
    assert hosted.states() == ["pending", "failure", "pending", "pending", state]


@pytest.mark.parametrize("fork", [False, True])
def test_where_no_job_can_be_restarted_the_answer_says_how_to_go_on(hosted, github, engine, fork):
    gate(hosted)
    hosted.fork, github.denied = fork, set() if fork else {"actions"}
    hosted.publish().say("/storygate waive calm Meant")
    assert hosted.states()[-1] == "pending"
    assert f"gh workflow run prompts.yml -f pr={NUMBER}" in hosted.comments()[-1]
    assert "could not start the run" in hosted.comments()[-1]
    assert (f"sha={hosted.head}" in hosted.comments()[-1], github.made(RESTART) == []) == (fork, fork)


def test_a_waiver_that_comes_during_a_run_makes_that_run_go_on(hosted, engine):
    gate(hosted)
    waivers = [hosted.comment_job("/storygate waive calm Meant")]
    engine.meanwhile = lambda: waivers and waivers.pop().run()
    assert gate(hosted, fresh="true").verdict == "waived"
    assert ([options.fresh for options in engine.runs[1:]], hosted.states()[-1]) == ([True, False], "success")


def test_a_run_that_leaves_an_axis_in_doubt_ends_red(hosted, engine, monkeypatch):
    shown = gate(hosted)
    hosted.say("/storygate waive calm Meant")
    monkeypatch.setattr(pulls, "check", lambda *_: shown.model_copy(deep=True))
    assert "`charm` was settled" in gate(hosted).errors[0]
    assert hosted.states()[-1] == "error"


def test_the_queue_relays_no_verdict_that_is_in_doubt(hosted, engine):
    gate(hosted)
    hosted.say("/storygate waive calm Meant")
    engine.charm = "regressed"
    assert gate_entry(hosted).verdict == "blocked"


@pytest.mark.parametrize(("source", "verdict", "measured"), [("head files", "waived", 0), ("edited", "blocked", 1)])
def test_a_prompt_that_tells_the_time_keeps_its_waiver_and_its_verdict(hosted, engine, source, verdict, measured):
    gate(hosted)
    hosted.say("/storygate waive calm Meant")
    engine.head.prompt_sha = "head, a minute later"
    assert gate(hosted).verdict == "waived"
    engine.base.prompt_sha, engine.head.prompt_sha, engine.head.source_sha = "base, later", "head, later", source
    engine.runs.clear()
    assert (gate_entry(hosted).verdict, len(engine.runs)) == (verdict, measured)


def post_old_comment(hosted, engine, name):
    """A comment that release 0.1 wrote, on prompts whose hashes have since changed."""
    body = (STORED / f"comment-1-{name}.txt").read_text()
    hosted.github.add_comment(NUMBER, hosted.github.login, body)
    old = unpack(body).result
    engine.base.format_1_sha, engine.head.format_1_sha = old.base.prompt_sha, old.head.prompt_sha
    engine.ruler_sha = old.ruler_sha


@pytest.mark.parametrize("name", ["waived-axis", "waived-all"])
def test_an_old_waiver_is_relayed_and_then_takes_the_new_hashes(hosted, engine, name):
    post_old_comment(hosted, engine, name)
    assert (gate_entry(hosted).verdict, engine.runs) == ("waived", [])
    assert [gate(hosted).verdict for _ in range(2)] == ["waived", "waived"]
    assert [options.format_1_hashes for options in engine.runs] == [True, False]
    engine.charm = "regressed"
    assert gate(hosted).verdict == "blocked"


def test_an_old_waiver_ends_with_its_prompts(hosted, engine):
    post_old_comment(hosted, engine, "waived-all")
    engine.head.format_1_sha = "edited"
    assert gate(hosted).verdict == "blocked"


def test_an_old_result_can_be_waived_now(hosted, engine):
    post_old_comment(hosted, engine, "blocked")
    old = hosted.github.comments[0]
    hosted.github.pulls[NUMBER]["head"]["sha"] = unpack(old["body"]).head
    hosted.say("/storygate waive all Meant").is_("waived")
    assert "hush" in old["body"]  # its evidence is kept
    assert gate(hosted.publish()).verdict == "waived"


def test_an_old_waiver_of_an_error_lifts_no_drop(hosted, engine):
    post_old_comment(hosted, engine, "waived-no-key")
    assert gate(hosted).verdict == "blocked"


def test_an_old_waiver_of_a_broken_base_outlives_new_wording_and_then_holds_for_that_error(hosted, engine):
    post_old_comment(hosted, engine, "waived-repair")
    engine.base.prompt_sha, engine.errors = None, ["Base's prompt has no value for `villain`."]
    assert [gate(hosted).verdict for _ in range(2)] == ["waived", "waived"]
    engine.errors = ["The key has expired."]
    assert gate(hosted).verdict == "error"


@pytest.mark.parametrize(("verdict", "unfinished"), [("blocked", True), ("waived", False)])
def test_a_close_call_beside_an_old_block_counts_as_unfinished(verdict, unfinished):
    axes = [axis("calm", "regressed" if verdict == "blocked" else "waived"), axis("charm", "ok", settled=False)]
    migrated = migrated_result(Result(verdict=verdict, config="storygate.yml", axes=axes))
    assert [axis.unfinished for axis in migrated.axes] == [False, unfinished]
