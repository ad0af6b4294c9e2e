import json
import re

import pytest

from tests.project import CALM, suite
from tests.standins.provider import failure

SMALL = {"cases": [{"id": "fox", "animal": "fox"}, {"id": "owl", "animal": "owl"}], "gate": {"samples": 2}}
APP = """
import json, os, urllib.request

with open(os.environ["STARTS"], "a") as log:
    log.write(os.getcwd() + "\\n")

def tell(animal):
    prompt = open("prompt.txt").read() + animal
    if os.path.exists("extra.txt"):
        prompt += open("extra.txt").read()
    body = json.dumps({"model": "writer", "messages": [{"role": "user", "content": prompt}]}).encode()
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)
    return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
"""


@pytest.fixture(autouse=True)
def haste_costs_calm(provider):
    provider.truth = lambda prompt: {"calm": 5 - prompt.count("Hurry.") / 4 - 2 * prompt.count("Scream.")}


def commit(project, files):
    return project.commit(files).git("rev-parse", "HEAD")


def prompts(project, *endings, **settings):
    return [commit(project, {"storygate.yml": suite(**SMALL | settings), "prompt.md": CALM + end}) for end in endings]


def history(project, *args, code):
    outcome = project.report("history", *args)
    assert outcome.code == code and "crashed" not in outcome.log, outcome.log
    outcome.found = json.loads(outcome.read("history.json"))
    return outcome


def column(outcome, key):
    return [entry[key] for entry in outcome.found["commits"]]


def calm(outcome):
    return [axes.get("calm") for axes in column(outcome, "axes")]


def test_falls_that_each_pass_add_up_to_drift_and_a_repeat_is_free(project, provider):
    commits = prompts(project, "", " Hurry.", " Hurry." * 2)
    project.commit({"README.md": "Read me."})
    outcome = history(project, code=1)
    assert (column(outcome, "commit"), calm(outcome)) == (commits, [5, 4.75, 4.5])
    assert column(outcome, "verdict") == [None, "passed", "passed"]
    assert outcome.found["drift"] == [{"axis": "calm", "drop": 0.5}]
    assert "Drift: calm fell by 0.50 (limit 0.3) in 2 changes" in outcome.log
    provider.calls.clear()
    assert history(project, code=1).found["commits"] == outcome.found["commits"]
    assert provider.calls == []


def test_before_the_config_is_committed_it_shows_what_would_have_been_blocked(project):
    project.commit({"README.md": "No prompt yet."})
    commits = [commit(project, {"prompt.md": CALM + end}) for end in ("", " Scream.", " Gently.")]
    project.git("commit", "--amend", "--quiet", "--message=<script>alert(1)</script>")
    project.write({"storygate.yml": suite(**SMALL)})
    outcome = history(project, code=0)
    assert column(outcome, "commit")[:2] == commits[:2]
    assert column(outcome, "verdict") == [None, "blocked", "passed"]
    assert f"{commits[1][:7]} would have been blocked: calm fell by 2.00" in outcome.log
    page = outcome.read("history.html")
    assert page.count('class="ring"') == 1 and "<script" not in page and "&lt;script" in page


def test_a_commit_that_cannot_run_is_passed_over(project):
    prompts(project, "", " {% if %}", " Hurry.")
    outcome = history(project, code=0)
    assert (calm(outcome), column(outcome, "verdict")) == ([5, None, 4.75], [None, None, "passed"])
    assert "prompt.md" in column(outcome, "errors")[1][0]


def test_a_newest_commit_that_cannot_run_is_an_error(project):
    prompts(project, "", " Hurry.", " {% if %}")
    assert calm(history(project, code=2)) == [5, 4.75, None]


def test_each_commit_writes_with_its_own_model_and_a_retired_one_is_passed_over(project, provider):
    provider.interfere = lambda call: failure(404, "No such model") if call.body["model"] == "retired" else None
    for model in ("older", "retired", "writer"):
        prompts(project, "", generate={"model": f"openai/{model}", "prompt": "prompt.md"})
    assert calm(history(project, code=0)) == [5, None, 5]
    assert {call.body["model"] for call in provider.made("write")} == {"older", "retired", "writer"}


def test_the_last_ten_or_all_since_a_commit(project):
    commits = prompts(project, *(f" Take {number}." for number in range(12)), gate={"samples": 1})
    assert column(history(project, code=0), "commit") == commits[2:]
    assert column(history(project, "--since", commits[1], code=0), "commit") == commits[1:]


def test_a_merged_branch_is_one_change(project):
    prompts(project, "")
    project.git("switch", "--quiet", "--create", "topic")
    prompts(project, " Scream.", " Hurry.")
    project.git("switch", "--quiet", "main")
    project.git("merge", "--quiet", "--no-ff", "--message=Merge", "topic")
    outcome = history(project, code=0)
    assert (calm(outcome), column(outcome, "subject")) == ([5, 4.75], ["Edit", "Merge"])


def test_cases_that_no_change_reaches_do_not_dilute_drift(project):
    prompts(project, *(f"{{% if animal == 'fox' %}}{' Hurry.' * times}{{% endif %}}" for times in range(3)))
    outcome = history(project, code=1)
    assert (calm(outcome), outcome.found["drift"]) == ([5, 4.875, 4.75], [{"axis": "calm", "drop": 0.5}])
    assert "on the 1 of 2 cases" in outcome.log


def test_an_app_starts_only_where_its_files_changed_and_a_refactoring_is_no_change(project, tmp_path):
    project.env["STARTS"] = starts = tmp_path / "starts"
    config = suite(**SMALL, generate={"app": "app.py:tell", "env": ["STARTS"]})
    first = commit(project, {"storygate.yml": config, "app.py": APP, "prompt.txt": "Tell of ", "extra.txt": " Scream."})
    for number in range(6):
        project.commit({f"notes/{number}.md": "A note.", f"notes/{number - 1}.md": None})
    second = commit(project, {"extra.txt": None})
    project.commit({"app.py": APP + "# A comment.\n"})
    outcome = history(project, code=0)
    assert (column(outcome, "commit"), calm(outcome)) == ([first, second], [3, 5])
    assert len(set(starts.read_text().split())) == 3


@pytest.mark.parametrize(("calls", "scored"), [(12, 1), (30, 3)])
def test_limits_bind_the_whole_command_and_leave_nothing_unsettled_green(project, provider, calls, scored):
    provider.truth = lambda prompt: {"calm": 1 + len(provider.written) * 7 % 5}
    prompts(project, "", " One.", " Two.", gate={"samples": {"max": 12}}, limits={"max_calls": calls})
    outcome = history(project, code=2)
    assert len(provider.calls) <= calls
    assert len(calm(outcome)) == scored and "limits.max_calls" in outcome.found["errors"][0]


def test_a_dry_run_lists_the_commits_and_calls_no_model(project, provider):
    commits = prompts(project, "", " Hurry.")
    outcome = project.run("history", "--dry-run", env={"OPENAI_API_KEY": None})
    assert (outcome.code, provider.calls) == (0, []), outcome.log
    assert re.findall(r"^[0-9a-f]{7}", outcome.log, re.MULTILINE) == [sha[:7] for sha in commits]
    assert "8 to 8 outputs, 16 to 16 model calls" in outcome.log


def test_a_shallow_clone_is_not_taken_for_a_steady_history(project, tmp_path):
    prompts(project, "", " Scream.")
    project.git("clone", "--quiet", "--depth=1", project.path.as_uri(), tmp_path / "clone")
    outcome = project.run("history", cwd=tmp_path / "clone")
    assert outcome.code == 2 and "git fetch --unshallow" in outcome.log


def test_gated_variety_drifts_too(project, provider):
    provider.truth = lambda prompt: {}
    provider.variety = lambda prompts: {"variety_score": 5 - prompts[0].count("Again."), "duplicate_clusters": []}
    prompts(project, "", " Again.", " Again." * 2, variety={"max_drop": 1.5})
    outcome = history(project, code=1)
    assert column(outcome, "verdict") == [None, "passed", "passed"]
    assert outcome.found["drift"] == [{"axis": "variety", "drop": 2}]


def test_an_outage_is_never_held_against_a_commit(project, provider):
    provider.interfere = lambda call: failure(503) if "Hurry." not in call.prompt and call.kind == "write" else None
    prompts(project, "", " Hurry.", limits={"retry_timeout": 0})
    outcome = history(project, code=2)
    assert (calm(outcome), column(outcome, "errors")) == ([4.75], [[]])


def test_samples_from_an_older_version_of_a_model_are_not_mixed_in(project, provider):
    prompts(project, "", " Hurry.")
    assert project.run("eval").code == 0
    provider.version, provider.truth = "newer", lambda prompt: {"calm": 3}
    assert calm(history(project, code=0)) == [3, 3]
