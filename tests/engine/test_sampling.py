"""The store, the limits, and what a run buys."""

import itertools
import shutil
import sqlite3
import threading

import pytest

from tests.project import HARMFUL, HARMLESS, KEY, suite
from tests.standins.provider import failure

ONCE = {"samples": 1}
PRICED = {"model": "openai/writer", "prompt": "prompt.md", "price": {"input": 0, "output": 1000}}  # $0.10 an output


def wobble(provider, scores):
    turn = itertools.cycle(scores)
    provider.truth = lambda prompt: {"calm": next(turn)}


def wobble_within_each_case(provider, scores):
    """Every prompt gets the same scores, so the doubt doesn't depend on the order in which requests arrive."""
    turns = {}
    provider.truth = lambda prompt: {"calm": next(turns.setdefault(prompt, itertools.cycle(scores)))}


def test_doubt_buys_more_and_a_repeat_run_is_free(project, provider):
    wobble_within_each_case(provider, [3, 5, 4, 5, 2, 4, 3])
    first = project.propose({"prompt.md": HARMLESS}).check().result
    assert first["head"]["samples"] > 16
    provider.calls.clear()
    again = project.check(env={"OPENAI_API_KEY": None}).result
    assert (again["axes"], again["variety"], provider.calls) == (first["axes"], first["variety"], [])
    assert again["spend"]["stored_calls"] == first["spend"]["calls"]


def test_after_eval_a_change_pays_for_head_alone(project, provider):
    project.propose({}).report("eval").is_("passed")
    provider.calls.clear()
    project.write({"prompt.md": HARMLESS}).check().is_("passed")
    assert ["Kindly" in call.prompt for call in provider.made("write")] == [True] * 16


def test_a_new_rubric_grades_without_writing_again(project, provider):
    project.propose({}, gate=ONCE).report("eval").is_("passed")
    provider.calls.clear()
    project.write({"storygate.yml": suite(gate=ONCE, axes={"calm": {"rubric": "New."}})}).report("eval").is_("passed")
    assert (len(provider.made("write")), len(provider.made("judge"))) == (0, 8)


@pytest.mark.parametrize("how", ["fresh", "expired", "garbage file", "edited entries"])
def test_samples_that_cannot_be_used_are_bought_again(project, provider, how):
    project.propose({"prompt.md": HARMFUL}, gate=ONCE).check().is_("blocked")
    [file] = (project.root / "store").glob("*.sqlite")
    if how == "garbage file":
        file.write_bytes(b"not a database" * 1000)
    if how == "edited entries":
        with sqlite3.connect(file) as store:
            store.execute("UPDATE replies SET reply = replace(reply, 'hush', 'hash')")
        store.close()
    provider.calls.clear()
    env = {"STORYGATE_CACHE_DAYS": 0} if how == "expired" else {}
    project.check(*["--fresh"] * (how == "fresh"), env=env).is_("blocked")
    assert len(provider.made("write")) == 16


def test_a_stored_output_under_the_floor_is_not_left_out(project, provider):
    provider.truth = lambda prompt: {"calm": 2} if "Kindly" in prompt and "owl" in prompt else {}
    project.propose({"prompt.md": HARMLESS}, axes={"calm": {"rubric": "Calm.", "floor": 3}}, gate=ONCE)
    project.report("eval").is_("passed")
    assert project.check().is_("blocked").axis("calm")["floor_cases"] == ["owl"]


def test_a_committed_store_is_refused(project):
    inside = {"STORYGATE_CACHE_DIR": project.path / "samples"}
    project.propose({"prompt.md": HARMLESS}, gate=ONCE).check(env=inside).is_("passed")
    assert "is committed" in project.commit({}).check(env=inside).is_("error").log


def test_a_case_that_the_edit_does_not_reach_shows_no_delta(project, provider):
    wobble(provider, [4] * 16 + [2, 5, 4, 2, 4] * 20)
    project.propose({}, axes={"calm": {"rubric": "Calm.", "floor": 3}}).report("eval", "--samples", 4).is_("passed")
    assert project.check("--force").is_("passed").axis("calm")["delta"] == 0


def test_a_new_model_version_is_not_blamed_on_the_change(project, provider):
    project.propose({}, gate=ONCE).report("eval").is_("passed")
    provider.version, provider.truth = "newer", lambda prompt: {"calm": 2}
    run = project.write({"prompt.md": HARMLESS}).check().is_("passed")
    assert run.axis("calm")["base"] == 2
    assert "new_version" in run.warnings()


def test_a_live_run_finds_a_retired_model_that_the_store_hides(project, provider):
    project.propose({}, gate=ONCE).report("eval").is_("passed")
    provider.interfere = lambda call: failure(404, "No such model") if call.kind == "judge" else None
    project.report("eval").is_("passed")
    assert "retired" in project.report("eval", "--live").is_("error").log


def test_a_killed_run_resumes(project, provider):
    project.propose({"prompt.md": HARMFUL}, gate=ONCE)
    all_written, release = threading.Event(), threading.Event()

    def hold_the_judge(call):
        if len(provider.made("judge")) == 16:
            all_written.set()
        if call.kind != "write":
            release.wait(120)

    provider.interfere = hold_the_judge
    process, _ = project.start("check")
    assert all_written.wait(120)
    process.kill()
    process.join()
    release.set()
    project.check().is_("blocked")
    assert len(provider.made("write")) == 16


def test_two_runs_at_once_agree(project, provider):
    wobble(provider, [1, 5, 4])
    project.propose({"prompt.md": HARMLESS}, gate=ONCE)
    runs = [project.start("check")[0] for _ in range(2)]
    for process in runs:
        process.join()
    third = project.check()
    assert [process.exitcode for process in runs] == [third.code] * 2
    assert third.result["spend"]["calls"] == 0


def test_shards_leave_the_last_job_only_the_variety_pass(project, provider):
    project.propose({"prompt.md": HARMFUL})
    for share in (1, 2, 3):
        store = {"STORYGATE_CACHE_DIR": project.root / "shards" / str(share)}
        project.check("--shard", f"{share}/3", env=store).is_("skipped")
    assert len(provider.made("write")) == 32
    assert project.check("--stores", project.root / "shards").is_("blocked").result["spend"]["calls"] == 2


def test_fresh_shards_replace_what_the_last_job_had_stored(project, provider):
    project.propose({"prompt.md": HARMFUL}, gate=ONCE).check().is_("blocked")
    provider.truth = lambda prompt: {}
    for share in (1, 2):
        store = shutil.copytree(project.root / "store", project.root / "shards" / str(share))
        project.check("--fresh", "--shard", f"{share}/2", env={"STORYGATE_CACHE_DIR": store}).is_("skipped")
    assert project.check("--fresh", "--stores", project.root / "shards").is_("passed").axis("calm")["head"] == 4


def test_the_cost_limit_holds_with_calls_in_flight(project, provider):
    provider.delays = {"write": 0.05}
    run = project.propose({"prompt.md": HARMFUL}, generate=PRICED, limits={"max_cost": 1.05}).check().is_("error")
    assert "max_cost" in run.log
    assert len(provider.made("write")) == 10


def test_a_limit_after_the_minimum_acts_as_the_cap(project, provider):
    wobble_within_each_case(provider, [1, 5, 5, 1, 5])
    run = project.propose({"prompt.md": HARMLESS}, limits={"max_calls": 80}).check()
    assert run.code in (0, 1)
    assert len(provider.calls) == 80
    assert "limit" in run.warnings()


def test_the_time_limit_ends_calls_in_flight(project, provider):
    provider.delays = {"write": 600}
    assert "limits.timeout" in project.propose({"prompt.md": HARMFUL}, limits={"timeout": 2}).check().is_("error").log


def test_a_dry_run_shows_no_key_that_a_builder_puts_in_its_prompt(project):
    builder = "import os\ndef build(case):\n    return '%s ' + os.environ['OPENAI_API_KEY']\n"
    generate = {"model": "openai/writer", "prompt": "b.py:build", "env": ["OPENAI_API_KEY"]}
    project.propose({"b.py": builder % "New"}, {"b.py": builder % "Old"}, generate=generate)
    log = project.run("check", "--dry-run").log
    assert "+New [redacted]" in log
    assert KEY not in log


def test_a_dry_run_makes_no_call(project, provider):
    judge = {"model": "openai/critic", "price": {"input": 0, "output": 0}}
    run = project.propose({"prompt.md": HARMFUL}, generate=PRICED, judge=judge).run("check", "--dry-run")
    assert (run.code, provider.calls) == (0, [])
    assert "66 to 386 model calls" in run.log
    assert "$32.00 to $192.00" in run.log
