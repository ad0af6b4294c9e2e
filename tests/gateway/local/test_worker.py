import threading

from storygate.errors import StorygateError
from storygate.gateway.local.requests import Request
from storygate.gateway.local.worker import BATCH_CHARACTERS, BATCH_SIZE, Worker, next_batch
from storygate.gateway.messages import Reply
from tests.gateway.local.asking import chat, schema


def request(text, model="writer", **params):
    return Request.of(model, chat(text), params=params, schema=None)


def echo(requests, checkpoint):
    return [Reply(each.messages[0]["content"], "v1") for each in requests]


def test_a_judging_runs_alone():
    judging = Request.of("judge", chat("a"), params={}, schema=schema("calm"))
    assert next_batch([judging, judging]) == [0]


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
        return echo(requests, checkpoint)

    worker = Worker(answer)
    missing, good = map(worker.submit, [request("a", model="missing"), request("ok")])
    assert isinstance(missing.exception(30), StorygateError)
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
