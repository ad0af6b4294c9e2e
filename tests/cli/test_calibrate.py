import csv
import itertools
import json

import pytest

from tests.project import ANIMALS, CALM, HARMLESS, suite


def calibrate(project, *args):
    run = project.report("calibrate", *args)
    assert run.code == 0, run.log
    return run, json.loads(run.read("calibration.json"))


def test_calibrate_tells_noise_cost_and_agreement(project, provider):
    turns = {CALM.replace("{{ animal }}", animal): itertools.cycle([1, 5]) for animal in ANIMALS}
    provider.truth = lambda prompt: {"calm": next(turns[prompt]), "charm": 5}
    price = {"input": 10, "output": 10}
    generate = {"model": "openai/writer", "prompt": "prompt.md", "price": price}
    config = suite(generate=generate, judge={"model": "openai/critic", "price": price}, variety=False)
    project.commit({"storygate.yml": config, "prompt.md": CALM})

    run, found = calibrate(project, "--samples", 4)
    calm, charm = found["axes"]
    assert len(provider.made("write")) == found["outputs"] == 32
    assert calm["noise"] == pytest.approx((16 / 3) ** 0.5)
    assert calm["suggested_max_drop"] > 0.3
    assert charm["pinned"]
    assert found["false_block"] > 0.1
    assert found["cold"]["cost"] == pytest.approx(found["cold"]["outputs"] * 0.004)
    for text in (run.log, run.read("calibration.md")):
        assert "The limit is inside the noise on calm." in text
        assert f"blocked in {found['false_block']:.1%} of runs" in text

    sheet = run.out / "labels.csv"
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert sorted(row["case"] for row in rows[:8]) == ANIMALS
    for row in rows:
        row.update(calm=provider.written[row["text"].split()[0]][1]["calm"], charm=3)
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows([*rows, {"id": "gone", "calm": 1}])
    filled = sheet.read_bytes()
    provider.calls.clear()

    again = project.run("calibrate", "--samples", 4, "--labels", sheet, "--out", run.out)
    assert (again.code, provider.calls, sheet.read_bytes()) == (0, [], filled), again.log
    labelled = json.loads(run.read("calibration.json"))
    assert [(axis["agreement"]["kappa"], axis["agreement"]["bias"]) for axis in labelled["axes"]] == [(1, 0), (0, 2)]
    assert labelled["cold"] == pytest.approx(found["cold"])
    assert "1 of 33 labelled outputs are not in this run" in again.log
    assert "charm agree poorly" in again.log


def test_calibrating_fills_the_store_for_the_next_pull_request(project, provider):
    project.propose({"prompt.md": HARMLESS}).git("switch", "main")
    calibrate(project, "--samples", 3)
    project.git("switch", "topic")
    provider.calls.clear()
    project.check().is_("passed")
    assert ["Kindly" in call.prompt for call in provider.made("write")] == [True] * 16


def test_bad_labels_are_refused_before_any_call(project, provider):
    project.commit({"storygate.yml": suite(), "prompt.md": CALM, "labels.csv": "id,calm\no1,9\n"})
    run = project.run("calibrate", "--labels", "labels.csv")
    assert (run.code, provider.calls) == (2, [])
    assert "line 2, calm: '9' is not a score" in run.log


def test_a_run_that_could_not_measure_gives_no_figures(project, provider):
    project.commit({"storygate.yml": suite(limits={"max_calls": 5}), "prompt.md": CALM})
    run = project.report("calibrate")
    assert run.code == 2
    assert "max_calls" in run.log
    assert not (run.out / "calibration.json").exists()
