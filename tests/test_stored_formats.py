"""What users stored must open in every later release. The files in stored/ are never rewritten, only added to."""

import contextlib
import json
import sqlite3
from pathlib import Path

from storygate.gateway.store import Store
from storygate.github.state import unpack
from storygate.result import Result

STORED = Path(__file__).parent / "stored"


def test_a_result_of_format_1_opens_whole():
    text = (STORED / "result-1.json").read_text()
    assert Result.model_validate_json(text).model_dump(mode="json", exclude_unset=True) == json.loads(text)


def test_a_comment_state_of_format_1_keeps_its_verdict_scores_and_waivers():
    state = unpack((STORED / "comment-state-1.txt").read_text())
    assert (state.result.verdict, state.waivers[0].reason) == ("blocked", "Intended")
    assert state.tallies.scores["head"] == [{0: [2, 4]}] * 2


def test_every_sample_of_format_1_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("STORYGATE_CACHE_DAYS", "100000")
    with contextlib.closing(sqlite3.connect(tmp_path / "samples-v1.sqlite")) as old:
        old.executescript((STORED / "samples-1.sql").read_text())
        rows = old.execute("SELECT request, number, json_extract(reply, '$.text') FROM replies").fetchall()
    with contextlib.closing(Store(tmp_path)) as store:
        assert [store.get(request, number).text for request, number, _ in rows] == [text for *_, text in rows]
    assert len(rows) == 10
