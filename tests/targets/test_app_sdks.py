"""The real SDKs behind the recorder. Each app in tests/apps is imported once, and sampled with no gate around it."""

import asyncio
import json
import os
from unittest import mock

import pytest

from storygate.changes.git import Repository
from storygate.errors import Refused, SampleFailed, StorygateError
from storygate.gateway.caller import Caller
from storygate.gateway.gateway import Gateway
from storygate.gateway.placeholders import PLACEHOLDER
from storygate.gateway.store import Store
from storygate.graders.judge import context_of
from storygate.suite.cases import Case
from storygate.suite.config import Generate, Limits
from storygate.targets.kinds import make_target
from storygate.targets.target import Source
from storygate.targets.transcript import steps
from storygate.targets.variant import Variant
from tests.apps.shop import PIXEL
from tests.project import KEY, Project
from tests.sdks import APPS, lend_sdks
from tests.standins.app_provider import REASONING, AppProvider
from tests.standins.formats import FORMATS, READ, Turn
from tests.standins.provider import failure

PIXEL_START = PIXEL[:40]  # Gemini's SDK spells the rest in URL-safe base64
OWN_KEY = "shop-key-0c9d8e7f6a5b"
VERCEL_WAYS = ["plain", "streamed", "tools", "streamed_tools", "structured", "image", "turns"]
WAYS = {
    "openai.py": "plain streamed tools streamed_tools structured image turns threads gathered retrieval "
    "response_tools streamed_response_tools structured_response",
    "anthropic.py": "plain streamed tools streamed_tools structured image turns",
    "gemini.py": "plain streamed tools streamed_tools structured image turns",
    "langchain.py": "plain streamed tools streamed_tools structured image threads",
    "agents.py": "plain tools streamed_tools structured turns",
    "openai.mjs": "plain streamed tools streamed_tools",
    "vercel.mjs": " ".join(f"{way}/{name}" for way in VERCEL_WAYS for name in FORMATS),
}
CALLS = {"tools": 2, "turns": 2, "gathered": 2, "retrieval": 2, "threads": 3}


def in_every_format(way):
    return [*((app, way) for app in ("openai.py", "anthropic.py", "gemini.py")), ("vercel.mjs", way)]


class Apps:
    def __init__(self, runner, snapshot, provider):
        self.runner, self.snapshot, self.provider = runner, snapshot, provider
        self.targets = {}
        self.gateway = None

    def variant(self, app, way, questions, **settings):
        if (key := (app, str(settings))) not in self.targets:
            generate = Generate(app=f"with_{app}:run", **settings)
            self.targets[key] = make_target(Source(label="head", snapshot=self.snapshot, folder="", settings=generate))
        cases = {question: Case(question, {"way": way, "question": question}) for question in questions}
        return Variant(target=self.targets[key], cases=cases)

    def samples(self, app, way, questions, mode="buy", **settings):
        variant = self.variant(app, way, questions, **settings)

        async def all_at_once():
            return await asyncio.gather(*(variant.sample(one, 0, gateway=self.gateway, mode=mode) for one in questions))

        return self.runner.run(all_at_once())

    def sample(self, app, way, question="Where is order 7?", **options):
        return self.samples(app, way, [question], **options)[0]

    def probe(self, app, way, question="Where is order 7?", **settings):
        variant = self.variant(app, way, [question], **settings)
        return self.runner.run(variant.probe(variant.cases[question], 0, gateway=self.gateway))


@pytest.fixture(scope="module")
def running_apps(tmp_path_factory):
    with AppProvider() as provider, asyncio.Runner() as runner:
        project = lend_sdks(Project(tmp_path_factory.mktemp("apps"), provider))
        project.commit({file.name: file.read_text() for file in APPS.glob("*.*")})
        with mock.patch.dict(os.environ, project.env, SHOP_LLM_KEY=OWN_KEY), Repository(project.path) as repository:
            apps = Apps(runner, repository.snapshot("main"), provider)
            yield apps
            for target in apps.targets.values():
                runner.run(target.source.close())


@pytest.fixture
def apps(running_apps):
    running_apps.gateway = Gateway(Caller(Limits()), lambda: Store(None))
    yield running_apps
    running_apps.runner.run(running_apps.gateway.close())


@pytest.fixture
def provider(running_apps):
    running_apps.provider.reset()
    return running_apps.provider


def trace_of(outcome):
    assert outcome.failure is None
    return outcome.trace


@pytest.mark.parametrize(("app", "way"), [(app, way) for app, ways in WAYS.items() for way in ways.split()])
def test_a_sample_is_probed_then_bought_then_replayed(apps, provider, caplog, app, way):
    caplog.set_level("INFO", logger="storygate")
    probed = trace_of(apps.probe(app, way))
    assert PLACEHOLDER in probed.output
    assert provider.calls == []

    questions = ["Where is order 7?", "Where is order 8?"]
    traces = [trace_of(outcome) for outcome in apps.samples(app, way, questions)]
    calls = next((count for name, count in CALLS.items() if name in way), 1)
    assert len(provider.calls) == 2 * calls
    assert {call.streamed for call in provider.calls} == {"streamed" in way}
    assert all(KEY in str(call.headers) and "dummy" not in str(call.headers) for call in provider.calls)
    assert all((PIXEL_START in call.prompt) == ("image" in way) for call in provider.calls)
    assert probed.exchanges[0].key in [exchange.key for exchange in traces[0].exchanges]
    for order, trace in zip("78", traces, strict=True):
        last = trace.exchanges[-1].reply
        assert len(trace.exchanges) == calls
        assert (last.reasoning, last.input_tokens) == (REASONING, READ)
        assert json.loads(trace.output) == json.loads(last.text) if "structured" in way else last.text in trace.output
        if "tools" in way:
            assert trace.calls_as_text == f'look_up({{"order": "{order}"}})'
            assert f"state-of{order}" in trace.tool_results()[0]
            assert f"state-of{order}" in trace.output
        else:
            assert f"order {order} ✓" in trace.output or "turns" in way
        judged = [trace.output, *context_of(trace, with_request=True).material.values()]
        assert not any("Privately" in text or PIXEL_START in text for text in judged)

    replayed = [trace_of(outcome) for outcome in apps.samples(app, way, questions, mode="stored")]
    assert [trace.origin for trace in replayed] == [trace.origin for trace in traces]
    assert len(provider.calls) == 2 * calls
    assert "gets a new" not in caplog.text  # process or tree, the slow way


@pytest.mark.parametrize(
    ("app", "way"),
    [
        *in_every_format("whole_message"),
        ("openai.py", "whole_response"),
        ("langchain.py", "whole_message"),
        ("vercel.mjs", "whole_message/gemini"),
    ],
)
def test_reasoning_in_an_sdks_own_object_is_in_the_trace_and_not_the_output(apps, provider, app, way):
    trace = trace_of(apps.sample(app, way))
    assert "order 7" in trace.output
    assert "Privately" not in trace.output
    assert [step.text for step in steps(trace) if step.kind == "reasoning"] == [REASONING]


@pytest.mark.parametrize(("app", "way"), in_every_format("apologises"))
def test_a_failed_call_fails_its_sample_though_the_app_apologises(apps, provider, app, way):
    provider.interfere = lambda call: failure(400, "The prompt is too long") if "order 7" in call.prompt else None
    failed, other = apps.samples(app, way, ["Where is order 7?", "Where is order 8?"])
    assert isinstance(failed.failure, SampleFailed)
    assert "too long" in str(failed.failure)
    assert "order 8" in trace_of(other).output
    assert len(provider.calls) == 2  # the SDK doesn't try again by itself


@pytest.mark.parametrize(("app", "way"), [*in_every_format("streamed"), ("openai.mjs", "streamed_tools")])
def test_a_filtered_stream_fails_its_sample_alone(apps, provider, app, way):
    provider.act = lambda call: Turn("I can", ending="filter") if "order 7" in call.prompt else Turn("Tomorrow.")
    failed, other = apps.samples(app, way, ["Where is order 7?", "Where is order 8?"])
    assert isinstance(failed.failure, Refused)
    assert trace_of(other).output == "Tomorrow."


def hangs_up(frames):
    yield from frames[:-4]
    raise ConnectionError


def stops_short(frames):
    return iter(frames[:-4])


def reports_an_error(frames):
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    return iter([*frames[:-4], f"event: error\ndata: {json.dumps(error)}\n\n".encode()])


@pytest.mark.parametrize("breaks", [hangs_up, stops_short, reports_an_error])
@pytest.mark.parametrize(("app", "way"), [*in_every_format("streamed"), ("openai.mjs", "streamed")])
def test_a_stream_that_breaks_off_is_bought_again_and_graded_whole(apps, provider, app, way, breaks):
    text = "Your parcel left the depot this morning, and should be with you tomorrow."
    provider.act = lambda call: Turn(text)
    provider.deliver = lambda frames: breaks(frames) if len(provider.calls) == 1 else iter(frames)
    assert trace_of(apps.sample(app, way)).output == text
    assert len(provider.calls) == 2


def test_an_app_may_stop_reading_a_stream(apps, provider):
    provider.act = lambda call: Turn("Tomorrow, " * 500)
    assert trace_of(apps.sample("openai.py", "first_words")).output == "Tomorrow,"
    assert len(provider.calls) == 1


def test_a_rate_limit_is_waited_out_before_the_sdk_sees_it(apps, provider):
    provider.interfere = lambda call: failure(429) if len(provider.calls) < 3 else None
    assert "order 7" in trace_of(apps.sample("openai.py", "apologises")).output
    assert [call.headers["x-stainless-retry-count"] for call in provider.calls] == ["0", "0", "0"]


def test_a_reply_that_the_provider_has_since_deleted_is_bought_again(apps, provider):
    provider.interfere = lambda call: failure(400, "Too long") if "previous_response_id" in call.body else None
    assert apps.sample("openai.py", "response_tools").failure
    gone, store = provider.calls[-1].body["previous_response_id"], apps.gateway.store
    apps.runner.run(apps.gateway.caller.close())

    apps.gateway = Gateway(Caller(Limits()), lambda: store)
    complaint = failure(400, f"Previous response with id '{gone}' not found.")
    provider.interfere = lambda call: complaint if gone in call.prompt else None
    assert "state-of7" in trace_of(apps.sample("openai.py", "response_tools")).output


def test_the_clock_in_a_prompt_is_sent_and_defeats_no_replay(apps, provider):
    first, second = (trace_of(apps.sample("openai.py", "dated")) for _ in range(2))
    assert first.last_request.messages != second.last_request.messages
    assert first.origin == second.origin
    assert [call.body["messages"] for call in provider.calls] == [first.last_request.messages]


@pytest.mark.parametrize("app", ["openai.py", "vercel.mjs"])
def test_a_hard_coded_address_is_named_with_the_fix(apps, provider, app):
    with pytest.raises(StorygateError, match=rf"(?s)127.0.0.1:{provider.server_port}.*hard-coded.*OPENAI_BASE_URL"):
        apps.sample(app, "at_fixed_address", f"{provider.url}/v1")
    assert provider.calls == []


def test_another_route_ends_the_run_though_the_app_goes_on(apps, provider):
    with pytest.raises(StorygateError, match="POST /v1/files, which the recorder does not forward"):
        apps.sample("openai.py", "uploads")
    assert provider.calls == []


def test_endpoints_adds_the_apps_own_variable(apps, provider):
    endpoints = {"SHOP_LLM_URL": {"api_base": f"{provider.url}/shop/v1", "api_key_env": "SHOP_LLM_KEY"}}
    assert "order 7" in trace_of(apps.sample("openai.py", "at_own_variable", endpoints=endpoints)).output
    [call] = provider.calls
    assert (call.path, call.headers["Authorization"]) == ("/shop/v1/chat/completions", f"Bearer {OWN_KEY}")


@pytest.mark.parametrize("model", ["openai/rival", "anthropic/rival"])
def test_another_model_stands_in_for_the_apps_own(apps, provider, model):
    for way in ("tools", "streamed_tools"):
        trace = trace_of(apps.sample("openai.py", way, model=model))
        assert trace.calls_as_text == 'look_up({"order": "7"})'
        assert "state-of7" in trace.output
    assert {call.body["model"] for call in provider.calls} == {"rival"}
    with pytest.raises(StorygateError, match="only for chat completions"):
        apps.sample("openai.py", "response_tools", model=model)
