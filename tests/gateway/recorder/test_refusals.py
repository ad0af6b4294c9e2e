"""What the recorder turns away. None of it reaches the provider."""

import json

import pytest

from storygate.errors import StorygateError
from storygate.gateway.recorder import server
from tests.standins.app_provider import AppProvider
from tests.standins.server import Response


def refused(bench, *args, change=None, **options):
    """The status and the message that the app gets, which must be the message that ends the run."""

    async def work(sample):
        sample.env = {name: (change or str)(value) for name, value in sample.env.items()}
        status, reply = await sample.ask(*args, **options)
        return status, json.loads(reply)["error"]["message"], await sample.failure()

    status, message, error = bench.sample(work)
    assert isinstance(error, StorygateError)
    assert message == f"storygate: {error}"
    return status, message


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("POST", "/files"),
        ("POST", "/images/generations"),
        ("POST", "/threads/thread_1/messages"),
        ("POST", "/fine_tuning/jobs?next=/chat/completions"),
        ("POST", "/files/chat/completions"),
        ("GET", "/chat/completions"),
        ("DELETE", "/responses/resp_1"),
    ],
)
def test_only_model_routes_are_forwarded(bench, provider, method, path):
    _, message = refused(bench, path, method=method)
    assert f"{method} /v1{path.partition('?')[0]}, which the recorder does not forward" in message
    assert provider.calls == []


def test_only_configured_endpoints_are_served(bench, provider):
    _, message = refused(bench, change=lambda value: value.replace("OPENAI_BASE_URL", "OTHER_BASE_URL"))
    assert "an address that it was not given" in message
    assert provider.calls == []


def test_a_redirect_is_not_followed(bench, provider):
    with AppProvider() as elsewhere:
        provider.interfere = lambda call: Response({}, 307, {"Location": elsewhere.url + call.path})
        assert "307" in refused(bench)[1]
        assert elsewhere.calls == []


def test_a_list_of_models_is_refused_and_the_sample_goes_on(bench, provider):
    async def work(sample):
        return [(await sample.ask("/models", None, method="GET"))[0], (await sample.ask())[0]]

    assert bench.sample(work) == [404, 200]


def test_only_a_running_sample_is_served(bench, provider):
    async def work(admit):
        with admit() as ended:
            pass
        with admit(1) as running:
            address = running.env["OPENAI_BASE_URL"]
            running.env["WITHOUT_SECRET"] = "/".join([*address.split("/")[:3], "v1"])
            return [await ended.ask(), await running.ask(variable="WITHOUT_SECRET")], running.recording.has_failed

    replies, has_failed = bench.run(work)
    assert all(status == 403 and b"only the samples that storygate is running" in text for status, text in replies)
    assert (has_failed, provider.calls) == (False, [])


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_request_is_refused_with_the_limit(bench, provider, monkeypatch, chunked):
    monkeypatch.setattr(server, "MAX_REQUEST_BYTES", 1_000_000)
    status, message = refused(bench, body=b" " * 1_000_001, chunked=chunked or None)
    assert (status, "over 1 MB" in message, provider.calls) == (413, True, [])


@pytest.mark.parametrize(
    "body", [b"", b"[1]", b"\xff", b'{"model": "writer"}', b'{"messages": 3}', b"[" * 100_000], ids=len
)
def test_a_request_that_is_not_in_the_format_is_quoted(bench, provider, body):
    assert "not in the provider's format" in refused(bench, body=body)[1]
    assert provider.calls == []
