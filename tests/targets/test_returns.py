import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.errors import SampleFailed
from storygate.targets.returns import output_of

BLOCKS = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Hi there"}]
MESSAGE = {"role": "assistant", "content": "Hi there", "refusal": None}


def chunk(text):
    return {"id": "c", "choices": [{"delta": {"content": text}}]}


def sent(*events):
    return "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)


@pytest.mark.parametrize(
    "value",
    [
        MESSAGE,
        {"object": "chat.completion", "choices": [{"message": MESSAGE}]},
        {"type": "message", "role": "assistant", "content": BLOCKS},
        {
            "object": "response",
            "output": [{"type": "reasoning"}, {"type": "message", "role": "assistant", "content": BLOCKS[1:]}],
        },
        {"candidates": [{"content": {"parts": [{"text": "Hm.", "thought": True}, {"text": "Hi there"}]}}]},
        {"type": "ai", "content": BLOCKS, "id": "run-1"},
        {"messages": [{"type": "human", "content": "Hello"}, {"type": "ai", "content": "Hi there"}]},
    ],
)
def test_an_sdks_reply_is_graded_as_its_text(value):
    assert output_of({"value": value}) == "Hi there"


@pytest.mark.parametrize(
    "value",
    [
        {"question": "Which?", "choices": ["this", "that"]},
        {"content": "Hi", "sources": []},
        {"messages": [{"type": "ai", "content": "Hi"}], "topic": "billing"},
        "data: not a stream",
        None,
    ],
)
def test_the_apps_own_value_stays_whole(value):
    assert output_of({"value": value}) == value


@pytest.mark.parametrize(
    "pieces",
    [
        ["Hi", " there"],
        ["", "Hi", "Hi the", "Hi there"],
        [chunk("Hi"), chunk(" there"), chunk(None), {"choices": []}],
        [{"type": "message_start"}, {"type": "content_block_delta", "delta": {"text": "Hi there"}}],
        [{"type": "AIMessageChunk", "content": ["Hi"]}, {"type": "AIMessageChunk", "content": " there"}],
        [{"type": "token", "content": "Hi there"}, {"type": "done"}],
        [sent(chunk("Hi"), chunk(" there"), "[DONE]")],
        [": ping\n\n", sent("Hi"), sent(" there"), "event: end\ndata: bye\n\n"],
        [sent({"token": "Hi"}, {"token": " there"}, {"done": True}).replace("\n", "\r\n")],
        [sent({"type": "reasoning-delta", "delta": "Hm."}, {"type": "text-delta", "id": "0", "delta": "Hi there"})],
        ['f:{"messageId":"m"}\n0:"Hi"\n', "0:null\n", 'g:"Hm."\n0:" there"\nd:{"finishReason":"stop"}\n'],
        [f"{json.dumps(chunk('Hi'))}\n{json.dumps(chunk(' there'))}\n"],
    ],
)
def test_a_stream_is_graded_as_the_text_that_it_carries(pieces):
    assert output_of({"pieces": pieces}) == "Hi there"


@pytest.mark.parametrize(
    "body", ['{"text": "a"}\n{"text": "b"}', '{"error": "no such order"}', "1: Mix.\n2: Bake.", sent({"a": 1, "b": 2})]
)
def test_a_body_in_no_known_format_stays_whole(body):
    assert output_of({"pieces": [body]}) == body


def test_a_stream_of_records_stays_a_list():
    records = [{"text": "Oslo", "kind": "city"}, {"text": "Ann", "kind": "person"}]
    assert output_of({"pieces": records}) == records


def test_a_stream_with_only_tool_calls_has_no_text():
    assert output_of({"pieces": ['9:{"toolName":"find"}\n']}) == ""
    assert output_of({"pieces": [sent({"type": "start"}, {"type": "finish"}, "[DONE]")]}) == ""


@pytest.mark.parametrize("body", ['0:"Hi"\n3:"Broke."\n', sent({"type": "error", "errorText": "Broke."})])
def test_an_error_in_a_stream_fails_the_sample(body):
    with pytest.raises(SampleFailed, match="Broke"):
        output_of({"pieces": [body]})


@given(st.lists(st.text(), min_size=1))
def test_any_text_survives_its_framing(texts):
    for body in (sent(*map(chunk, texts)), "".join(f"0:{json.dumps(text, ensure_ascii=False)}\n" for text in texts)):
        assert output_of({"pieces": [body]}) == "".join(texts)
