"""The parts of local models that need no weights."""

import asyncio
import json
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.errors import SampleFailed, StorygateError
from storygate.gateway import local
from storygate.gateway.local.questions import Question, is_closed, questions_in, reason_in
from storygate.gateway.local.requests import Request, Sampling
from storygate.gateway.local.tokens import defused, fork, shared_start
from storygate.gateway.local.worker import BATCH_CHARACTERS, BATCH_SIZE, Worker, next_batch
from storygate.gateway.messages import Reply

CALM, RUDE = Question("calm", "score"), Question("rude", "found")


def request(text, model="writer", **params):
    return Request.of(model, [{"role": "user", "content": text}], Sampling.of(params), None)


def echo(requests, checkpoint):
    return [Reply(each.messages[0]["content"], "v1") for each in requests]


def test_a_missing_extra_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(StorygateError, match="`local` extra"):
        asyncio.run(local.complete("any/model", [{"role": "user", "content": "Hello"}], {}, None))


@pytest.mark.parametrize(
    ("params", "message"),
    [({"stop": "."}, "`stop`.*It takes temperature"), ({"top_p": 2}, "`top_p`.*1"), ({"max_tokens": 0}, "max_tokens")],
)
def test_a_parameter_that_would_have_no_effect_is_refused(params, message):
    with pytest.raises(StorygateError, match=message):
        Sampling.of(params)


def test_either_name_limits_the_tokens():
    assert Sampling.of({"max_completion_tokens": 9}).max_tokens == Sampling.of({"max_tokens": 9}).max_tokens == 9


def test_text_parts_are_read_and_images_refused():
    assert request([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]).messages[0]["content"] == "a\nb"
    with pytest.raises(StorygateError, match="text alone"):
        request([{"type": "image_url", "image_url": {"url": "data:"}}])


def test_a_score_is_the_mean_of_the_digits_by_their_odds():
    assert CALM.reply([0, 0, 0.1, 0.3, 0.4], "Soft.") == {"calm": {"reason": "Soft.", "score": 4.38}}


@given(st.lists(st.floats(0, 0.2), min_size=5, max_size=5))
def test_odds_give_a_score_on_the_scale_or_a_failure(odds):
    if sum(odds) < 0.5:
        with pytest.raises(SampleFailed, match="calm"):
            CALM.reply(odds, "")
    else:
        assert 1 <= CALM.reply(odds, "")["calm"]["score"] <= 5


def test_broken_arithmetic_is_never_a_score():
    with pytest.raises(SampleFailed):
        CALM.reply([float("nan")] * 5, "")


@pytest.mark.parametrize(("odds", "found"), [([0.9, 0.1], True), ([0.4, 0.4], True), ([0.2, 0.7], False)])
def test_a_trap_is_cleared_only_when_that_is_likelier(odds, found):
    assert RUDE.reply(odds, "Why.")["rude"]["found"] is found


def test_without_a_reason_the_odds_are_stated():
    assert CALM.reply([0, 0, 0, 0.25, 0.75], "")["calm"]["reason"] == "The judge's odds: 4 (25%), 5 (75%)."


def test_variety_says_that_clusters_were_not_sought():
    [question] = questions_in({"properties": {"variety_score": {"type": "integer"}, "note": {"type": "string"}}})
    reply = question.reply([0, 0.5, 0.5, 0, 0], "")
    assert (reply["variety_score"], reply["duplicate_clusters"]) == (2.5, [])
    assert "not asked for clusters" in reply["note"]


def test_a_schema_gives_a_question_for_each_rubric_and_trap():
    shapes = {name: {"properties": {"reason": {}, key: {}}} for name, key in [("calm", "score"), ("rude", "found")]}
    assert questions_in({"properties": shapes}) == [CALM, RUDE]
    assert json.loads(RUDE.spelled("true") + "}}") == {"rude": {"found": True}}


@given(st.text(), st.text())
def test_a_reason_ends_at_its_closing_quote(reason, rest):
    inside = json.dumps(reason)[1:-1]
    assert not is_closed(inside)
    assert is_closed(f'{inside}"{rest}')
    assert reason_in(f'{inside}"{rest}') == " ".join(reason.split())


def test_an_unfinished_reason_is_marked():
    assert reason_in('It says \\"boo\\" and') == 'It says "boo" and…'


@given(st.lists(st.lists(st.integers(0, 1), max_size=5), min_size=1))
def test_the_shared_start_is_the_longest(sequences):
    start = shared_start(sequences)
    assert all(sequence[: len(start)] == start for sequence in sequences)
    following = {tuple(sequence[len(start) :][:1]) for sequence in sequences}
    assert len(following) > 1 or following == {()}


def test_choices_need_a_token_each():
    assert fork([[7, 8, 1], [7, 8, 2, 9]]) == ([7, 8], [1, 2])
    assert fork([[7, 1], [7, 2, 3], [7, 2, 4]]) is None
    assert fork([[7], [7, 2]]) is None


@given(st.lists(st.sampled_from(["<|end|>", "<|", "end", "|>", "<s>", " "])).map("".join))
def test_no_control_token_survives_in_judged_text(text):
    safe = defused(text, ["<|end|>", "<s>"])
    assert "<|end|>" not in safe and "<s>" not in safe
    assert safe.replace(" ", "") == text.replace(" ", "")


def test_a_batch_shares_the_oldest_requests_model_and_parameters():
    waiting = [request("long"), request("a", model="judge"), request("b", temperature=1), request("c")]
    assert next_batch(waiting) == [3, 0]


def test_a_batch_is_bounded_but_never_empty():
    assert len(next_batch([request("a")] * 40)) == BATCH_SIZE
    assert len(next_batch([request("a" * (BATCH_CHARACTERS // 3))] * 9)) == 3
    assert len(next_batch([request("a" * (BATCH_CHARACTERS + 1))] * 2)) == 1


def test_requests_that_wait_together_run_together_and_each_gets_its_own_reply():
    sizes, started, release = [], threading.Event(), threading.Event()

    def answer(requests, checkpoint):
        started.set()
        release.wait()
        sizes.append(len(requests))
        return echo(requests, checkpoint)

    worker = Worker(answer)
    worker.submit(request("first"))
    assert started.wait(30)
    texts = ["x" * length for length in range(BATCH_SIZE + 2, 0, -1)]
    futures = [worker.submit(request(text)) for text in texts]
    release.set()
    assert [future.result(30).text for future in futures] == texts
    assert sizes == [1, BATCH_SIZE, 2]


def test_a_failure_reaches_its_callers_and_the_worker_goes_on():
    def answer(requests, checkpoint):
        if requests[0].model == "missing":
            raise StorygateError("No such model")
        return [SampleFailed() if each.size == 1 else Reply("ok", "v1") for each in requests]

    worker = Worker(answer)
    missing, bad, good = map(worker.submit, [request("a", model="missing"), request("b"), request("cc")])
    assert isinstance(missing.exception(30), StorygateError)
    assert isinstance(bad.exception(30), SampleFailed)
    assert good.result(30).text == "ok"


def test_work_that_nobody_waits_for_stops():
    started = threading.Event()

    def answer(requests, checkpoint):
        while requests[0].model == "endless":
            started.set()
            checkpoint()
        return echo(requests, checkpoint)

    worker = Worker(answer)
    endless = worker.submit(request("a", model="endless"))
    assert started.wait(30)
    assert endless.cancel()
    assert worker.submit(request("next")).result(30).text == "next"
