import base64
import random
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.decide.waivers import error_id
from storygate.github.job import Run
from storygate.github.state import STATE_LIMIT, State, marker, pack, unpack, visible
from storygate.result import Result, Side, Tallies, Waiver


def result(verdict="blocked", prompts="p1", **fields):
    return Result(verdict=verdict, config="storygate.yml", head=Side(commit="c", prompt_sha=prompts), **fields)


def state(**fields):
    return State(**{"result": result(), "head": "h1", "run": Run(5, 1), "since": 0} | fields)


def tallies(cases, samples):
    dice = random.Random(0)
    scores = {
        side: [{n: dice.choices([2.0, 3.0, 4.0, 5.0], k=10) for n in range(samples)} for _ in range(cases)]
        for side in ("base", "head")
    }
    return Tallies(key="k", created=0, axes=list("abcdefghij"), scores=scores)


def line(data):
    return f"<!-- storygate-state:1 {base64.b64encode(data).decode()} -->"


@given(st.text(), st.text())
def test_state_and_text_survive_a_comment(text, reason):
    original = state(waivers=[Waiver(axis="calm", by="maintainer", reason=reason, prompt_sha="p1")])
    forged = pack(state(head="forged"))
    shown = f"{text}\n{forged}\nThe end."
    body = f"{marker('storygate')}\n{shown}\n\n{pack(original)}"
    assert unpack(body) == unpack(body.replace("\n", "\r\n") + "\r\n") == original
    assert visible(body) == shown.strip()
    assert unpack(shown) is None


@given(st.data())
def test_a_damaged_state_is_absent_or_unchanged(data):
    packed = pack(state())
    start = data.draw(st.integers(0, len(packed)))
    end = data.draw(st.integers(start, len(packed)))
    assert unpack(packed[:start] + data.draw(st.text("Az09+/= ", max_size=4)) + packed[end:]) in (None, state())


@given(st.binary() | st.sampled_from([b"[]", b"null", b'{"head": 1}', b"[" * 100_000]))
def test_foreign_data_is_no_state(data):
    assert unpack(line(data)) is None
    assert unpack(line(zlib.compress(data))) is None


def test_another_version_and_a_blow_up_are_no_state():
    assert unpack(pack(state()).replace("state:1", "state:2")) is None
    assert unpack(line(zlib.compress(b" " * 9_000_000 + state().model_dump_json().encode()))) is None


@pytest.mark.parametrize(("cases", "samples", "kept"), [(8, 12, True), (1000, 1, True), (1000, 6, False)])
def test_tallies_travel_while_they_fit(cases, samples, kept):
    original = state(tallies=tallies(cases, samples))
    packed = pack(original)
    assert len(packed) <= STATE_LIMIT
    assert unpack(packed) == (original if kept else state())


def test_long_errors_give_way_before_the_tallies():
    original = state(
        result=result("error", errors=["".join(random.Random(0).choices("abcdefgh ", k=180_000))]),
        tallies=tallies(8, 2),
    )
    kept = unpack(pack(original))
    assert (kept.result.verdict, kept.tallies) == ("error", original.tallies)
    assert error_id(kept.result.errors[0]) == error_id(original.result.errors[0])


@pytest.mark.parametrize(
    ("given_for", "new", "head", "inherited"),
    [
        ("p1", result(), "h2", ["p1"]),
        ("p1", result(prompts="p2"), "h1", []),
        ("p1", result("error", None), "h2", ["p1"]),
        ("p1", result("skipped", None), "h2", []),
        (None, result("error", None), "h1", [None]),
        (None, result("error", None), "h2", []),
        (None, result(), "h1", ["p1"]),
    ],
)
def test_how_long_a_waiver_lasts(given_for, new, head, inherited):
    shown = state(waivers=[Waiver(axis="all", by="maintainer", reason="Meant", prompt_sha=given_for)])
    assert [waiver.prompt_sha for waiver in shown.waivers_for(new, head)] == inherited


def test_markers_keep_suites_apart_and_stay_hidden():
    names = ["storygate", "storygate/a", "storygate/a-", "storygate/a--", "storygate/a---"]
    assert len({marker(name) for name in names}) == len(names)
    assert all("--" not in marker(name)[4:-3] for name in names)
    assert marker("storygate/Tales") == marker("storygate/tales")
