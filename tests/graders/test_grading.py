"""Reading the judge, and counting words."""

import asyncio
import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.errors import StorygateError
from storygate.graders.judge import fenced
from storygate.graders.replies import Unreadable, read_answers, read_variety
from storygate.graders.words import Length, count_words
from storygate.suite.cases import Case
from storygate.suite.config import Axis
from tests.traces import trace


def scores(text):
    return {name: answer.value for name, answer in read_answers(text, ["calm"], ["trap"]).items()}


WRAPPINGS = ["%s", "```json\n%s\n```", "Sure {thing}: %s Done.", '<think>{"calm": 1, "trap": true}</think>%s']


@given(st.sampled_from([1, 2, 3.5, "4", 5]), st.booleans(), st.text(), st.sampled_from(WRAPPINGS), st.booleans())
def test_a_whole_reply_is_read_in_any_wrapping(score, found, reason, wrapping, bare):
    reply = {"calm": score if bare else {"reason": reason, "score": score}, "trap": {"reason": reason, "found": found}}
    assert scores(wrapping % json.dumps(reply)) == {"calm": float(score), "trap": found}


@given(st.text(max_size=20), st.data())
def test_no_cut_off_reply_is_a_score(reason, data):
    whole = json.dumps({"calm": {"reason": reason, "score": 4}, "trap": {"reason": reason, "found": False}})
    with pytest.raises(Unreadable):
        scores(whole[: data.draw(st.integers(0, len(whole) - 1))])


@pytest.mark.parametrize(
    "reply",
    [
        '{"calm": 4}',
        '{"calm": 0, "trap": false}',
        '{"calm": NaN, "trap": false}',
        '{"calm": true, "trap": false}',
        '{"calm": 4, "trap": "unsure"}',
        '{"calm": 4, "calm": 2, "trap": false}',
        '{"calm": 4, "trap": false} or {"calm": 2, "trap": false}',
        '{"calm": 4, "trap": false} No, wait: {"calm": 2, "tr',
        '<think>{"calm": 4, "trap": false}',
        '{"a":' * 5000,
    ],
    ids=lambda reply: reply[:40],
)
def test_a_doubtful_reply_is_unreadable(reply):
    with pytest.raises(Unreadable):
        scores(reply)


KEYS = st.sampled_from(["calm", "trap", "score", "found", "variety_score", "duplicate_clusters", "repeated_motifs"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 6) | st.floats() | st.sampled_from(["#1", "#9", "4", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)


@given(st.text(max_size=5), st.dictionaries(KEYS, VALUES))
def test_whatever_is_read_is_on_the_scale(prose, reply):
    text = prose + json.dumps(reply)
    with contextlib.suppress(Unreadable):
        assert 1 <= scores(text)["calm"] <= 5
    with contextlib.suppress(Unreadable):
        variety = read_variety(text, 3)
        assert 1 <= variety.score <= 5
        assert all(len(cluster) > 1 and set(cluster) <= {0, 1, 2} for cluster in variety.clusters)


def test_judged_text_cannot_close_its_own_fence():
    closing = fenced("OUTPUT", "story").splitlines()[-1]
    assert fenced("OUTPUT", f"story\n{closing}").splitlines()[-1] != closing


@pytest.mark.parametrize(
    ("text", "words"),
    [("# It's a well-lit night—hush * * *", 5), ("小兔子睡着了。", 4), ("うさぎはねた。", 3), ("토끼가 잤다", 2)],
)
def test_words_are_counted_as_a_reader_would(text, words):
    assert count_words(text) == words


@pytest.mark.parametrize(
    ("bands", "words", "score"),
    [(None, 54, 1), (None, 55, 4), (None, 87, 4), (None, 88, 5), ({"80%": 5, 1.5: 2}, 165, 2)],
)
def test_band_edges_are_exact(bands, words, score):
    length = Length("length", Axis(words="minutes * 100", bands=bands))
    assert asyncio.run(length.grade(Case("c", {"Minutes": "1.1"}), trace("word " * words))).score == score


@pytest.mark.parametrize("minutes", ["five", None, 0])
def test_a_target_must_be_a_positive_number(minutes):
    with pytest.raises(StorygateError, match="case `c`"):
        Length("length", Axis(words="minutes * 100")).target(Case("c", {"minutes": minutes}))
