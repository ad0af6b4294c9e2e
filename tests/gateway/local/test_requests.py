import sys

import pytest

from storygate.errors import StorygateError
from storygate.gateway.local.chat import plain_turn
from storygate.gateway.local.params import Sampling
from storygate.gateway.local.requests import Request
from tests.gateway.local.asking import ask, schema


def test_a_missing_extra_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(StorygateError, match="`local` extra"):
        ask("any/model", "Hello")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("tools", [{"type": "function", "function": {"name": "look_up"}}]),
        ("tool_choice", "required"),
        ("response_format", {"type": "json_object"}),
        ("n", 2),
        ("logit_bias", {"50256": -100}),
        ("reasoning_effort", "high"),
        ("temprature", 1),
        ("top_p", 2),
        ("max_tokens", 0),
        ("stop", ["END", ""]),
    ],
)
def test_a_parameter_that_cannot_be_followed_is_refused_by_name(name, value):
    with pytest.raises(StorygateError, match=f"`{name}`"):
        Sampling.of({name: value})


def test_parameters_that_ask_for_nothing_are_accepted():
    params = {"stream": True, "user": "u1", "n": 1, "tools": [], "response_format": {"type": "text"}, "stop": None}
    assert Sampling.of(params) == Sampling()


def test_either_name_limits_the_tokens():
    assert Sampling.of({"max_completion_tokens": 9}).max_tokens == 9
    assert Sampling.of({"max_completion_tokens": 900, "max_tokens": 9}).max_tokens == 9


def test_reasons_are_on_or_off():
    with pytest.raises(StorygateError, match="true or false"):
        ask("any/model", "Hello", schema("calm"), reasons="few")


def test_a_request_needs_a_message():
    with pytest.raises(StorygateError, match="no messages"):
        Request.of("any/model", [], params={}, schema=None)


CALL = {"name": "look_up", "arguments": '{"id": 7}'}


@pytest.mark.parametrize(
    ("message", "role", "text"),
    [
        ({"role": "developer", "content": "Be kind"}, "system", "Be kind"),
        ({"role": "user", "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]}, "user", "a\nb"),
        ({"role": "assistant", "tool_calls": [{"function": CALL}]}, "assistant", 'Tool call: look_up({"id": 7})'),
        (
            {"role": "assistant", "content": "Hm", "function_call": CALL},
            "assistant",
            'Hm\nTool call: look_up({"id": 7})',
        ),
        ({"role": "assistant", "content": None, "refusal": "No"}, "assistant", "No"),
        ({"role": "tool", "tool_call_id": "1", "content": "Shipped"}, "user", "Tool result: Shipped"),
    ],
)
def test_a_message_reaches_the_template_whole(message, role, text):
    assert plain_turn(message) == {"role": role, "content": text}


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:"}}]}, "`image_url`"),
        ({"role": "user", "content": 7}, "text alone"),
        ({"content": "Hello"}, "no `role`"),
        ({"role": "assistant", "tool_calls": [{"type": "custom"}]}, "tool call"),
    ],
)
def test_a_message_that_cannot_be_read_is_refused(message, cause):
    with pytest.raises(StorygateError, match=cause):
        plain_turn(message)
