"""What the recorder passes on, in each direction."""

import asyncio
import json
import threading

import pytest

from storygate.errors import LimitReached, NotStored, Refused, StorygateError
from storygate.gateway.recorder.endpoints import DUMMY_KEY
from storygate.gateway.recording import Interrupted
from tests.gateway.recorder.conftest import QUESTION
from tests.project import KEY
from tests.standins.formats import FORMATS, READ, WRITTEN, Turn
from tests.standins.provider import failure
from tests.standins.server import Response

CONTENTS = {"contents": [{"role": "user", "parts": [{"text": "Where is order 7?"}]}]}
ROUTES = {
    "chat": ("OPENAI_BASE_URL", "/chat/completions", QUESTION),
    "responses": ("OPENAI_BASE_URL", "/responses", {"model": "writer", "input": "Where is order 7?"}),
    "messages": ("ANTHROPIC_BASE_URL", "/v1/messages", QUESTION),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", "/v1beta/models/writer:generateContent", CONTENTS),
}


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("dialect", ROUTES)
def test_bytes_go_unchanged_both_ways_and_replay_alike(bench, provider, dialect, streamed):
    variable, path, body = ROUTES[dialect]
    sent = b'{ "unheard_of" :\t[1.50, "\\u00e9", "\xc3\xa9"],\n' + json.dumps(body).encode()[1:]
    wire, turn = FORMATS[dialect], Turn("Demain, à l’aube.")
    frames = (
        wire.stream(turn, "writer")
        if streamed
        else [json.dumps(wire.whole(turn, "writer"), indent=3, ensure_ascii=False).encode()]
    )
    reply = b"".join(frames)
    halves = [reply[: (middle := reply.index("à".encode()) + 1)], reply[middle:]]
    provider.interfere = lambda call: Response(iter(halves) if streamed else reply)

    for mode in ("buy", "stored"):
        assert bench.sample(lambda sample: sample.ask(path, sent, variable), mode) == (200, reply)
    assert [(call.path, call.sent) for call in provider.calls] == [(wire.path, sent)]


def test_a_stream_is_passed_on_before_it_has_ended(bench, provider):
    first_was_read = threading.Event()

    def deliver(frames):
        yield frames[0]
        assert first_was_read.wait(30)
        yield from frames[1:]

    async def work(sample):
        async with sample.post(body=QUESTION | {"stream": True}) as response:
            await response.content.readline()
            first_was_read.set()
            return await response.read()

    provider.deliver = deliver
    assert bench.sample(work).endswith(b"data: [DONE]\n\n")
    assert len(provider.calls) == 1


def test_a_stream_that_fails_its_sample_still_ends_cleanly(bench, provider):
    async def work(sample):
        return await sample.ask(body=QUESTION | {"stream": True}), await sample.failure()

    provider.act = lambda call: Turn("I can", ending="filter")
    (_, reply), error = bench.sample(work)
    assert reply.endswith(b"data: [DONE]\n\n")
    assert isinstance(error, Refused)


def test_an_app_that_gives_up_waiting_runs_again_on_the_reply_that_was_paid_for(bench, provider):
    arrived, gave_up = threading.Event(), threading.Event()

    def hold(call):
        arrived.set()
        gave_up.wait(30)

    async def work(sample):
        asking = asyncio.create_task(sample.ask())
        await asyncio.to_thread(arrived.wait, 30)
        asking.cancel()
        while not sample.recording.has_failed:
            await asyncio.sleep(0.01)
        gave_up.set()
        return await sample.failure()

    provider.interfere = hold
    assert isinstance(bench.sample(work), Interrupted)
    assert bench.sample(lambda sample: sample.ask(), "stored")[0] == 200
    assert len(provider.calls) == 1


@pytest.mark.parametrize("header", ["Authorization", "x-api-key", "api-key", "x-goog-api-key"])
def test_the_real_key_takes_the_dummys_place_and_other_headers_stay(bench, provider, header):
    headers = {header: DUMMY_KEY, "anthropic-beta": "tools-1", "Cookie": "session=1"}
    bench.sample(lambda sample: sample.ask(f"/chat/completions?key={DUMMY_KEY}&api-version=3", headers=headers))
    [call] = provider.calls
    assert call.path == "/v1/chat/completions?api-version=3"
    assert call.headers.get_all(header) == [f"Bearer {KEY}" if header == "Authorization" else KEY]
    assert (call.headers["anthropic-beta"], call.headers["Cookie"]) == ("tools-1", None)


def test_the_app_holds_no_model_key_even_one_that_env_lists(bench):
    async def environment(sample):
        return sample.env

    assert KEY not in bench.sample(environment, env=["OPENAI_API_KEY"]).values()


def test_an_error_that_quotes_the_key_hides_it_from_the_app(bench, provider):
    provider.interfere = lambda call: failure(401, f"Incorrect API key: {KEY}")
    status, reply = bench.sample(lambda sample: sample.ask())
    assert (status, b"Incorrect API key" in reply, KEY.encode() in reply) == (400, True, False)


@pytest.mark.parametrize(
    ("address", "path", "arrives_at"),
    [
        ("/openai/v1", "/chat/completions", "/openai/v1/chat/completions"),
        ("/openai/v1/", "/v1/chat/completions", "/openai/v1/chat/completions"),
        ("", "/openai/v1/chat/completions", "/openai/v1/chat/completions"),
        ("/v1beta/openai", "/chat/completions", "/v1beta/openai/chat/completions"),
        ("", "/openai/deployments/mini/chat/completions", "/openai/deployments/mini/chat/completions"),
    ],
)
def test_an_endpoint_keeps_its_path_and_gets_no_other_providers_key(bench, provider, address, path, arrives_at):
    endpoints = {"GROQ_BASE_URL": {"api_base": provider.url + address}}
    bench.sample(lambda sample: sample.ask(path, variable="GROQ_BASE_URL"), endpoints=endpoints)
    [call] = provider.calls
    assert (call.path, call.headers["Authorization"]) == (arrives_at, None)


def test_an_apps_own_key_serves_only_when_storygate_has_none(bench, provider, monkeypatch):
    def ask(sample):
        return sample.ask(headers={"Authorization": "Bearer its-own"})

    bench.sample(ask, "live")
    monkeypatch.delenv("OPENAI_API_KEY")
    bench.sample(ask, "live")
    assert [call.headers["Authorization"] for call in provider.calls] == [f"Bearer {KEY}", "Bearer its-own"]


def test_a_missing_key_is_named_before_any_call(bench, provider, monkeypatch):
    async def work(sample):
        await sample.ask(headers={"Authorization": f"Bearer {DUMMY_KEY}"})
        return await sample.failure()

    monkeypatch.delenv("OPENAI_API_KEY")
    error = bench.sample(work)
    assert isinstance(error, StorygateError)
    assert "OPENAI_API_KEY is not set" in str(error)
    assert provider.calls == []


@pytest.mark.parametrize("limits", [{"max_calls": 2}, {"max_cost": 2.5 * (READ + WRITTEN) / 1000}])
def test_the_runs_limits_bind_the_apps_calls(bench, provider, limits):
    async def work(sample):
        return [(await sample.ask())[0] for _ in range(3)], await sample.failure()

    statuses, error = bench.sample(work, limits=limits, price={"input": 1000, "output": 1000})
    assert (statuses, type(error), len(provider.calls)) == ([200, 200, 400], LimitReached, 2)


def test_labels_for_the_providers_records_make_no_new_request_and_key_order_does(bench):
    shape = {"response_format": {"reason": 1, "verdict": 2}}
    bench.sample(lambda sample: sample.ask(body=QUESTION | shape | {"user": "a"}))
    assert bench.sample(lambda sample: sample.ask(body=QUESTION | shape | {"user": "b"}), "stored")[0] == 200

    async def reordered(sample):
        await sample.ask(body=QUESTION | {"response_format": {"verdict": 2, "reason": 1}})
        return await sample.failure()

    assert isinstance(bench.sample(reordered, "stored"), NotStored)


def test_samples_share_an_embedding_and_not_a_completion(bench, provider):
    async def work(admit):
        for number in range(2):
            with admit(number) as sample:
                await sample.ask("/embeddings", {"model": "embedder", "input": ["a page"]})
                await sample.ask()

    bench.run(work)
    assert [call.path for call in provider.calls] == ["/v1/embeddings", *["/v1/chat/completions"] * 2]
