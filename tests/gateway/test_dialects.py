import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storygate.gateway.dialects import DIALECTS
from storygate.gateway.dialects.dialect import EVENT_STREAM
from storygate.gateway.messages import CallFailed, Reply, ToolCall
from tests.standins.formats import FORMATS, READ, WRITTEN, Turn

TEXTS = st.text('ab é"\\\n\r\u2028\x85:{}') | st.sampled_from(["data: [DONE]\n\n"])
CALLS = st.lists(
    st.tuples(st.sampled_from(["look_up", "refund"]), st.dictionaries(TEXTS, TEXTS, max_size=2)), max_size=3
)
TURNS = st.builds(Turn, TEXTS, CALLS, TEXTS, st.sampled_from(["done", "limit", "filter"]))
each_format = pytest.mark.parametrize("name", FORMATS)


def streamed(name, frames):
    return DIALECTS[name].decode(b"".join(frames).decode(), EVENT_STREAM)


@each_format
@settings(max_examples=30)
@given(TURNS)
def test_a_turn_reads_the_same_whole_and_streamed(name, turn):
    whole = DIALECTS[name].decode(json.dumps(FORMATS[name].whole(turn, "writer")), "application/json")
    for reply in (whole, streamed(name, FORMATS[name].stream(turn, "writer"))):
        calls = [(call.name, call.arguments) for call in reply.tool_calls]
        ending = "limit" if reply.cut_off else "filter" if reply.refusal else "done"
        assert Turn(reply.text, calls, reply.reasoning, ending) == turn
        assert (reply.version, reply.input_tokens, reply.output_tokens) == ("writer", READ, WRITTEN)


@each_format
def test_a_stream_cut_at_any_point_is_a_passing_fault_or_has_the_whole_turn(name):
    frames = FORMATS[name].stream(Turn("Tomorrow, by noon.", [("look_up", {"order": "7"})]), "writer")
    stream, faults = b"".join(frames), 0
    for end in range(0, len(stream), 7):
        try:
            reply = streamed(name, [stream[:end]])
        except CallFailed as failure:
            assert failure.status == 502
            faults += 1
        else:
            assert (reply.text, str(*reply.tool_calls)) == ("Tomorrow, by noon.", 'look_up({"order": "7"})')
    assert faults > len(stream) / 14


@each_format
@pytest.mark.parametrize("text", ["", "<html>Bad gateway</html>", "null", "[]", "{}", '{"choices": []}'])
def test_a_reply_in_no_format_is_a_passing_fault(name, text):
    with pytest.raises(CallFailed) as raised:
        DIALECTS[name].decode(text, "application/json")
    assert raised.value.status == 502


@each_format
@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize(
    "reply", [Reply("Tomorrow.", "rival"), Reply("", "rival", tool_calls=[ToolCall("find", {"order": 7}, "find")])]
)
def test_what_the_recorder_writes_reads_back(name, is_streamed, reply):
    content_type, text = DIALECTS[name].encode(reply, {}, streamed=is_streamed)
    assert DIALECTS[name].decode(text, content_type) == reply


@pytest.mark.parametrize(
    ("event", "status"),
    [
        ({"type": "error", "error": {"type": "invalid_request_error", "code": "context_length_exceeded"}}, 400),
        ({"type": "response.failed", "response": {"error": {"code": "invalid_prompt"}}}, 400),
        ({"type": "response.failed", "response": {"error": {"code": "server_error"}}}, 503),
        ({"type": "error", "code": "rate_limit_exceeded"}, 429),
        ({"type": "error", "error": {"type": "overloaded_error"}}, 503),
        ({"error": {"code": "429"}}, 429),
        ({"error": {"code": 402}}, 402),
        ({"error": "Gone"}, 503),
    ],
)
def test_an_error_in_a_stream_tells_a_bad_request_from_an_outage(event, status):
    with pytest.raises(CallFailed) as raised:
        streamed("responses", [f"data: {json.dumps(event)}\n\n".encode()])
    assert raised.value.status == status
