import csv
import io
import random

import pytest

from benchmarks.simulate import Judged, measure
from storygate.decide.agreement import agreement
from storygate.decide.calibration import Sampled, calibrate
from storygate.decide.simulation import Limit
from storygate.errors import StorygateError
from storygate.result import Output, Result
from storygate.suite.labels import labels_sheet, read_labels


def axis(name, scores, gated=True, **limit):
    return Sampled(name, [scores] * 8, Limit(**{"max_drop": 0.3} | limit), gated)


def test_each_axis_gets_its_own_diagnosis():
    axes = [axis("wild", [1, 3, 5] * 2), axis("top", [5] * 6), axis("low", [1] * 6), axis("aside", [2, 4] * 3, False)]
    found = calibrate(axes, 2, 6, output_cost=0.01)
    wild, top, low, aside = found.axes
    assert wild.noise == pytest.approx(3.2**0.5)
    assert wild.false_block == found.false_block > 0.1
    assert wild.suggested_max_drop > 0.6
    assert found.false_block_as_suggested <= 0.02
    assert (top.pinned, wild.pinned, top.false_block, top.suggested_max_drop) == (True, False, 0, None)
    assert 0.3 < top.smallest_drop_caught < aside.smallest_drop_caught < wild.smallest_drop_caught
    assert low.smallest_drop_caught is None
    assert aside.false_block is None
    assert found.cold.cost == pytest.approx(found.cold.outputs * 0.01)
    assert found.warm.outputs < found.cold.outputs


def test_the_forecast_matches_the_source_of_the_scores():
    suite, rng = Judged(0.8), random.Random(1)
    outputs = [[suite.draw(rng, case, False) for _ in range(12)] for case in range(8)]
    axes = [Sampled(str(n), [[row[n] for row in case] for case in outputs], Limit(0.3)) for n in range(5)]
    found = calibrate(axes, 2, 12, None)
    blocked, bought, _ = measure(suite, "storygate", 300)
    assert found.false_block == pytest.approx(blocked, abs=0.02)
    assert found.cold.outputs == pytest.approx(bought, rel=0.15)
    assert found.cold.cost is None
    caught = measure(Judged(0.8, drop=found.axes[0].smallest_drop_caught), "storygate", 300)[0]
    assert 0.85 < caught < 0.98


def test_a_floor_counts_only_when_scores_fall_under_it():
    assert calibrate([axis("safe", [3, 5], max_drop=4, floor=3)], 2, 2, None).false_block == 0
    unsafe = [axis("safe", [2, 5, 5, 5], max_drop=4, floor=3)]
    shaky = calibrate(unsafe, 2, 2, None)
    assert shaky.false_block > 0.8
    assert calibrate(unsafe, 2, 12, None).false_block < 0.5  # more of base shows that it does the same
    assert [warning.kind for warning in shaky.warnings] == ["floor_in_noise"]


def test_a_suite_with_no_gated_axis_never_blocks():
    found = calibrate([axis("aside", [1, 5], False)], 2, 2, None)
    assert (found.false_block, found.cold.outputs) == (0, 32)


def test_agreement():
    assert agreement([(1, 1), (3, 3), (5, 5)]).kappa == 1
    assert agreement([(4, 1), (4, 5)]).kappa == 0
    assert agreement([(4, 4)]).kappa is None
    assert agreement([]) is None
    generous = agreement([(2, 1), (5, 3)])
    assert (generous.bias, generous.mean_gap, generous.within_a_point) == (1.5, 1.5, 0.5)
    assert generous.kappa == pytest.approx(6 / 11)


def test_a_filled_sheet_is_read_back_and_holds_no_formula():
    texts = ["=1+1", " @SUM(A1)", '-2,"x"\nnext;=3', "é" * 40_000]
    outputs = [Output(id=f"o{n}", side="head", case="+c", number=n, text=text) for n, text in enumerate(texts)]
    sheet = labels_sheet(Result(verdict="passed", config="c", outputs=outputs), ["calm", "text"])
    rows = list(csv.reader(io.StringIO(sheet.removeprefix("\ufeff"))))
    assert [row[3] for row in rows[1:4]] == [f"'{text}" for text in texts[:3]]
    assert rows[1][1] == "'+c"
    assert len(rows[4][3]) < 32_767
    filled = sheet.replace('"",""\r\n', '"2","4.5"\r\n', 1)
    assert read_labels("labels.csv", filled.encode(), ["calm", "text"]).scores == {"o0": {"calm": 2, "text": 4.5}}


def test_several_rows_for_one_output_are_averaged():
    labels = read_labels("l.csv", b"ID,Calm,clam\no1,2,\no1,5,3\no2,,\n", ["calm"])
    assert (labels.scores, labels.unknown_columns) == ({"o1": {"calm": 3.5}}, ["clam"])


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("l.csv", "id,calm\no1,3\no2,7\n", "line 3, calm: '7' is not a score"),
        ("l.csv", "id,calm\no1,nan\n", "not a score"),
        ("l.json", '[{"id": "o1", "calm": true}]', "not a score"),
        ("l.json", '[{"calm": 3}]', "no `id`"),
        ("l.csv", "id,clam\no1,3\n", "no scores.*calm"),
    ],
)
def test_bad_labels_are_named(name, text, complaint):
    with pytest.raises(StorygateError, match=complaint):
        read_labels(name, text.encode(), ["calm"])
