import json

from tests.hosted import SMALL
from tests.project import CALM, suite


def test_the_weekly_run_fetches_the_history_fails_on_drift_and_sets_no_status(hosted, github, provider):
    provider.truth = lambda prompt: {"calm": 5 - prompt.count("Hurry.") / 4}
    for times in range(3):
        hosted.project.commit({"storygate.yml": suite(**SMALL), "prompt.md": CALM + " Hurry." * times})
    outcome = hosted.job("schedule", {"schedule": "53 5 * * 1"}, history="true").run()
    assert (outcome.code, outcome.outputs["verdict"]) == (1, "blocked"), outcome.log
    assert json.loads(outcome.read("history.json"))["drift"] == [{"axis": "calm", "drop": 0.5}]
    assert "calm fell by 0.50" in outcome.summary and "<svg" in outcome.read("history.html")
    assert github.requests == []
