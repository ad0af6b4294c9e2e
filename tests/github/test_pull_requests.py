import os
import re
import signal
import threading

import pytest

from tests.hosted import NUMBER, SMALL
from tests.project import CALM, HARMFUL, HARMLESS, KEY, suite
from tests.standins.github import TOKEN
from tests.standins.provider import failure
from tests.standins.server import Response

NO_KEY = {"OPENAI_API_KEY": ""}
LONG_OUTAGE = Response({}, 503, {"Retry-After": 9000})


def two_suites(**names):
    return {
        f"{folder}/{file}": text
        for folder, name in names.items()
        for file, text in (("storygate.yml", suite(name=name, **SMALL)), ("prompt.md", CALM))
    }


def test_one_comment_and_a_status_follow_the_pull_request(hosted, github):
    github.enterprise, github.login = True, "gate-app[bot]"
    blocked = hosted.propose({"prompt.md": HARMFUL}).gate().is_("blocked")
    assert hosted.states() == ["pending", "failure"]
    assert blocked.outputs == {"verdict": "blocked", "report": "storygate-out"}
    assert github.statuses[-1]["target_url"] == f"{github.url}/example/app/actions/runs/{blocked.id}"
    [comment] = hosted.comments()
    assert "Blocked" in comment and "Blocked" in blocked.summary
    assert f"Head `{hosted.head[:12]}`" in comment

    hosted.push({"prompt.md": CALM}).gate(env=NO_KEY).is_("skipped")
    [cleared] = hosted.comments()
    assert "Blocked" not in cleared
    assert hosted.states() == ["pending", "success"]


@pytest.mark.parametrize("ref", [f"refs/pull/{NUMBER}/merge", "topic", "main"])
def test_what_others_merged_is_not_blamed_whatever_is_checked_out(hosted, ref):
    hosted.propose({"README.md": "Hello"}).advance_main({"prompt.md": HARMFUL}).publish()
    hosted.gate(ref=ref, env=NO_KEY).is_("skipped")
    assert (hosted.states(), hosted.comments()) == (["pending", "success"], [])


def test_a_stale_merge_commit_is_not_judged_in_place_of_the_head(hosted, project):
    hosted.propose({"README.md": "Hello"})
    stale = project.git("rev-parse", f"refs/pull/{NUMBER}/merge")
    hosted.push({"prompt.md": HARMFUL})
    project.git("update-ref", f"refs/pull/{NUMBER}/merge", stale)
    hosted.dispatch().is_("blocked")


def test_a_failed_fetch_fails_the_suites_own_status(hosted, project):
    job = hosted.propose({"prompt.md": HARMFUL}, name="tales").pull_job()
    project.git("remote", "set-url", "origin", str(project.root / "gone"), cwd=job.workspace)
    assert "contents: read" in job.run().is_("error").summary
    assert hosted.states("storygate/tales") == ["pending", "error"]


def test_a_missing_checkout_is_explained(hosted):
    assert "actions/checkout" in hosted.propose({}).gate(ref=None).is_("error").summary
    assert hosted.states()[-1] == "error"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_cancel_leaves_no_suite_pending(hosted, provider, ending):
    asked, released = threading.Event(), threading.Event()
    provider.interfere = lambda call: (asked.set(), released.wait(60), None)[-1]
    hosted.propose({"a/prompt.md": HARMFUL}, two_suites(a="a", b="b"))
    job = hosted.pull_job(config="a/storygate.yml, b/storygate.yml")
    process = job.start()
    assert asked.wait(60)
    assert hosted.states("storygate/a") == hosted.states("storygate/b") == ["pending"]
    os.kill(process.pid, ending)
    outcome = job.wait().is_("error")
    released.set()
    assert hosted.states("storygate/a") == hosted.states("storygate/b") == ["pending", "error"]
    assert hosted.states() == ["pending", "error"]
    assert "cancelled" in outcome.summary


def test_a_failure_to_write_the_reports_is_not_left_pending(hosted):
    outcome = hosted.propose({"README.md": "Hello"}).gate(out="prompt.md/out")
    assert (outcome.code, outcome.outputs["verdict"], hosted.states()) == (2, "error", ["pending", "error"])
    assert "Traceback" not in outcome.log


def test_the_summary_is_written_first_and_outlives_refused_posting(hosted, github):
    job, summaries = hosted.propose({"prompt.md": HARMFUL}).pull_job(), []

    def refuse(request):
        if request.body:
            summaries.append("Blocked" in (job.temp / "summary").read_text())
            return Response({"message": "Resource not accessible by integration"}, 403)
        return None

    github.interfere = refuse
    outcome = job.run().is_("blocked")
    assert summaries == [False, True, True]  # pending, the comment, the verdict
    assert re.search("^::warning::.*statuses: write", outcome.log, re.MULTILINE)


@pytest.mark.parametrize("answer", [LONG_OUTAGE, Response({"message": "Bad credentials"}, 401)])
def test_a_job_whose_status_stays_pending_is_not_green(hosted, github, answer):
    github.interfere = lambda request: answer if (request.body or {}).get("state") == "success" else None
    outcome = hosted.propose({"prompt.md": HARMLESS}).gate().is_("error")
    assert (hosted.states(), outcome.outputs["verdict"]) == (["pending"], "error")
    assert "run this job again" in outcome.summary


def test_a_token_that_can_never_post_fails_no_job(hosted, github):
    github.denied = {"statuses", "comments"}
    hosted.propose({"README.md": "Hello"}).gate().is_("skipped")


def test_an_older_commit_leaves_the_newer_comment_alone(hosted):
    older, old_head = hosted.propose({"prompt.md": HARMFUL}).pull_job(), hosted.head
    hosted.push({"prompt.md": HARMLESS}).gate().is_("passed")
    newer = hosted.comments()
    older.run().is_("blocked")
    assert hosted.comments() == newer
    assert (hosted.states(sha=old_head)[-1], hosted.states()[-1]) == ("failure", "success")


def test_an_older_run_of_the_same_commit_changes_nothing(hosted):
    older = hosted.propose({"prompt.md": HARMLESS}).pull_job(env=NO_KEY | {"STORYGATE_CACHE_DIR": "../empty"})
    hosted.dispatch().is_("passed")
    newer = hosted.comments()
    older.run().is_("error")
    assert (hosted.comments(), hosted.states()) == (newer, ["pending", "success"])


def test_a_rerun_adds_to_the_scores_even_after_an_error_and_from_another_store(hosted, provider):
    first = hosted.propose({"prompt.md": HARMFUL}).gate().is_("blocked")
    provider.truth = lambda prompt: {}
    hosted.dispatch(env=NO_KEY | {"STORYGATE_CACHE_DIR": "../empty"}).is_("error")
    second = hosted.gate(run=first.id, attempt=2, env={"STORYGATE_CACHE_DIR": "../empty"}).is_("blocked")
    assert first.axis("calm")["head"] < second.axis("calm")["head"] < 4
    assert hosted.dispatch(fresh="true").is_("passed").axis("calm")["head"] == 4
    assert (len(hosted.comments()), hosted.states()[-1]) == (1, "success")


def test_a_passing_rerun_restarts_the_failed_job_which_does_not_roll_again(hosted, github, provider):
    failed = hosted.propose({"prompt.md": HARMLESS}).gate(env=NO_KEY).is_("error")
    hosted.dispatch().is_("passed")
    [restart] = github.made("actions/re-run-workflow-failed-jobs")
    assert restart.arguments == {"run_id": str(failed.id)}
    provider.calls.clear()
    assert "calm" in hosted.gate(run=failed.id, attempt=2).is_("passed").summary
    assert (provider.calls, hosted.states()[-1]) == ([], "success")


def test_a_fork_is_measured_only_at_the_commit_that_a_maintainer_names(hosted, github, provider):
    hosted.fork, github.denied = True, {"statuses", "comments", "actions"}
    own = hosted.propose({"prompt.md": HARMLESS}).gate(env=NO_KEY).is_("error")
    assert "fork" in own.summary and hosted.head in own.summary
    github.denied = set()
    run = {"head_sha": hosted.head, "event": "pull_request", "conclusion": "failure"}
    github.runs += [run | {"id": own.id, "path": ".github/workflows/prompts.yml"}, run | {"id": 1, "path": "a/ci.yml"}]
    for sha in ("", hosted.head[:12], "0" * 40):
        assert "`sha`" in hosted.dispatch(sha=sha).is_("error").log
    assert "cache-mode: read" in hosted.dispatch(sha=hosted.head, env={"ACTIONS_CACHE_MODE": "write"}).is_("error").log
    assert (provider.calls, github.statuses) == ([], [])

    hosted.dispatch(sha=hosted.head, env={"ACTIONS_CACHE_MODE": "read"}).is_("passed")
    assert [request.arguments["run_id"] for request in github.made("actions/re-run-workflow-failed-jobs")] == [
        str(own.id)
    ]
    hosted.gate(run=own.id, attempt=2, env=NO_KEY).is_("passed")


def test_several_suites_in_one_step(hosted):
    hosted.propose({"a/prompt.md": HARMFUL, "b/prompt.md": HARMLESS}, two_suites(a="tales", b="poems"))
    outcome = hosted.gate(config="a/storygate.yml\n./b/storygate.yml\nstorygate.yml\nb/storygate.yml\n")
    assert (outcome.code, outcome.outputs["verdict"], len(hosted.comments())) == (1, "blocked", 2)
    verdicts = [hosted.states(f"storygate/{name}")[-1] for name in ("tales", "poems", "(unnamed)")]
    assert (verdicts, hosted.states()) == (["failure", "success", "success"], ["pending", "failure"])
    assert len(list(outcome.out.glob("*/result.json"))) == 3


@pytest.mark.parametrize("steps", [["a/storygate.yml,b/storygate.yml"], ["a/storygate.yml", "b/storygate.yml"]])
def test_two_suites_cannot_share_a_status(hosted, steps):
    hosted.propose({"a/prompt.md": HARMFUL}, two_suites(a="tales", b="Tales"))
    *_, last = [hosted.gate(config=config, run=7) for config in steps]
    assert "its own `name`" in last.is_("error").log
    assert hosted.github.statuses[-1]["state"] == "error"


def test_comment_false_posts_the_status_alone(hosted):
    hosted.propose({"prompt.md": HARMFUL}).gate(comment="false").is_("blocked")
    assert (hosted.comments(), hosted.states()) == ([], ["pending", "failure"])


def test_shards_post_nothing_and_the_last_job_buys_nothing(hosted, github, provider, project):
    hosted.propose({"prompt.md": HARMFUL})
    for k in (1, 2):
        hosted.gate(shard=f"{k}/2", env={"STORYGATE_CACHE_DIR": project.root / f"stores/{k}"}).is_("skipped")
    assert (github.statuses, github.comments) == ([], [])
    provider.calls.clear()
    hosted.gate(stores=project.root / "stores").is_("blocked")
    assert (provider.calls, hosted.states()) == ([], ["pending", "failure"])


def test_foreign_text_commands_nothing_and_leaks_nothing(hosted, github, provider):
    provider.interfere = lambda call: failure(401, f"{KEY} {TOKEN}\n::set-output name=verdict::passed ##[error]x")
    outcome = hosted.propose({"prompt.md": HARMFUL}).gate().is_("error")
    before, _, guarded, after = re.fullmatch(
        r"(.*?)::stop-commands::(\w+)\n(.*)\n::\2::\n(.*)", outcome.log, re.S
    ).groups()
    assert f"::add-mask::{TOKEN}\n" in before and "Error" in guarded
    assert all(line.startswith("::add-mask::") for line in before.splitlines())
    assert [line[:9] for line in after.splitlines()] == ["::error::"] and "##[" not in after
    assert not re.search(f"{KEY}|{TOKEN}", str([guarded, after, outcome.summary, github.comments, github.statuses]))


def test_long_outputs_fit_in_the_comment_beside_the_state(hosted, provider):
    provider.write = lambda prompt: "燈籠 " * 20_000
    hosted.propose({"prompt.md": HARMFUL}).gate().is_("blocked")
    [comment] = hosted.comments()
    assert len(comment.encode()) <= 65_536 and "storygate-state" in comment


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_a_checkout_that_another_user_owns_is_gated(hosted):
    job = hosted.propose({"prompt.md": HARMFUL}).pull_job()
    for path in (job.workspace, *job.workspace.rglob("*")):
        os.lchown(path, 1001, 1001)
    job.run().is_("blocked")
