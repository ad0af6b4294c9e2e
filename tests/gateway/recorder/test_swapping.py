"""What is left of an app's request when `generate.model` or --gen-model replaces its model."""

import json

import pytest

from storygate.errors import StorygateError
from storygate.gateway.local.params import Sampling
from storygate.gateway.recorder.endpoints import endpoints_of
from storygate.gateway.recorder.intake import read_request
from storygate.suite.config import Generate
from tests.gateway.recorder.conftest import QUESTION


def swapped(model, fields, path="/v1/chat/completions", **settings):
    settings = Generate(app="app.py:answer", model=model, **settings)
    endpoint, body = endpoints_of(settings)["OPENAI_BASE_URL"], json.dumps(QUESTION | fields).encode()
    intake = read_request(
        settings=settings, endpoint=endpoint, method="POST", path=path, query={}, headers={}, body=body
    )
    return intake.request


def test_only_parameters_for_a_model_are_kept_and_the_configs_win():
    fields = {"temperature": 1, "stop": ["."], "verbosity": "low", "stream": True, "mock_response": "Fine."}
    request = swapped("anthropic/rival", fields, params={"temperature": 0})
    assert request.model.params == {"temperature": 0, "stop": ["."], "verbosity": "low"}
    assert (request.messages, request.forwarded) == (QUESTION["messages"], None)


def test_a_local_model_gets_all_that_it_can_follow_and_refuses_tools():
    fields = {"stop": ["."], "seed": 3, "reasoning_effort": "low", "response_format": {"type": "text"}}
    assert Sampling.of(swapped("local/small", fields).model.params) == Sampling(stop=(".",), seed=3)
    with pytest.raises(StorygateError, match="can't follow `tools`"):
        Sampling.of(swapped("local/small", {"tools": [{"type": "function"}]}).model.params)


def test_embeddings_keep_the_apps_model():
    request = swapped("local/small", {"model": "embedder", "input": "a page"}, "/v1/embeddings")
    assert (request.model.model, request.is_embedding) == ("openai/embedder", True)


def test_several_choices_are_refused():
    with pytest.raises(StorygateError, match="with one choice"):
        swapped("openai/rival", {"n": 2})
