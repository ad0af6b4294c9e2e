import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.errors import SampleFailed
from storygate.gateway.local.questions import Question, is_closed, questions_in, reason_in, stated
from tests.gateway.local.asking import schema

CALM, RUDE = Question("calm", "score"), Question("rude", "found")


def test_a_score_is_the_mean_of_the_digits_by_their_odds():
    assert CALM.answer(CALM.shares([0, 0, 0.1, 0.3, 0.4])) == 4.38


@given(st.lists(st.floats(0, 0.2), min_size=5, max_size=5))
def test_odds_give_a_score_on_the_scale_or_a_failure(odds):
    if sum(odds) < 0.5:
        with pytest.raises(SampleFailed, match="calm"):
            CALM.shares(odds)
    else:
        assert 1 <= CALM.answer(CALM.shares(odds)) <= 5


def test_broken_arithmetic_is_never_a_score():
    with pytest.raises(SampleFailed):
        CALM.shares([float("nan")] * 5)


@pytest.mark.parametrize(("odds", "found"), [([0.9, 0.1], True), ([0.4, 0.4], True), ([0.2, 0.7], False)])
def test_a_trap_is_cleared_only_when_that_is_likelier(odds, found):
    assert RUDE.answer(RUDE.shares(odds)) is found


def test_the_odds_are_stated_in_the_order_of_the_scale():
    assert stated({"1": 0.001, "5": 0.75, "4.5": 0.249}) == "The judge's odds: 4.5 (25%), 5 (75%)."


def test_a_schema_gives_a_question_for_each_rubric_and_trap():
    assert questions_in(schema("calm", trap="rude", scale=[1, 2, 3, 4, 5])) == [CALM, RUDE]
    assert questions_in(schema("calm")) == [Question("calm", "score", has_halves=True)]
    assert json.loads(RUDE.spelled("true") + "}}") == {"rude": {"found": True}}


def test_an_axis_may_have_the_name_of_varietys_score():
    assert questions_in(schema("variety_score"))[0].key == "score"


@given(st.text(), st.text())
def test_a_reason_ends_at_its_closing_quote(reason, rest):
    inside = json.dumps(reason)[1:-1]
    assert not is_closed(inside)
    assert is_closed(f'{inside}"{rest}')
    assert reason_in(f'{inside}"{rest}') == " ".join(reason.split())


def test_an_unfinished_reason_is_marked():
    assert reason_in('It says \\"boo\\" and') == 'It says "boo" and…'
