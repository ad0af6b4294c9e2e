"""What the judge and a score function are shown, and what comes of their answers."""

import asyncio
import json
import re
from dataclasses import replace

import pytest

from storygate.errors import SampleFailed, StorygateError
from storygate.gateway.budget import Budget
from storygate.gateway.gateway import Gateway
from storygate.gateway.messages import Exchange, Reply, ToolCall
from storygate.gateway.store import Store
from storygate.graders.judge import Judge, Sitting
from storygate.graders.panel import Panel
from storygate.suite.config import Limits
from storygate.targets.target import Source
from storygate.targets.trace import Trace
from tests.traces import trace

CALM = {"rubric": "5 settles a child."}
FOX = [{"id": "fox", "animal": "fox"}]


class StandInCaller:
    """Gives `replies` in turn, and then a score of 3.5 for every question."""

    def __init__(self):
        self.requests, self.replies = [], []
        self.budget = Budget(Limits())

    async def ready(self):
        pass

    async def call(self, request):
        self.requests.append(request)
        await asyncio.sleep(0)
        scores = {name: {"reason": "So it reads.", "score": 3.5} for name in request.schema["properties"]}
        return Reply(self.replies.pop(0) if self.replies else json.dumps(scores), version="critic")

    def shown(self):
        return ["\n".join(str(message["content"]) for message in request.messages) for request in self.requests]


@pytest.fixture
def caller():
    return StandInCaller()


@pytest.fixture
def grade(files, caller):
    """Grades traces at once on the first case. Each gives its grades, or its failure."""

    def grade(axes, *traces, cases=FOX, more=None, label="base"):
        suite = files.load(more or {}, axes=axes, cases=cases)
        source = Source(label=label, snapshot=suite.snapshot, folder="", settings=suite.config.generate)
        judge = Judge(Gateway(caller, lambda: Store(None)), suite.config.judge)
        panel = Panel(suite.config.axes, suite=suite, source=source, judge=judge)

        async def run():
            try:
                await panel.prepare(suite.cases)
                work = (panel.grade(suite.cases[0], one, Sitting()) for one in traces)
                return await asyncio.gather(*work, return_exceptions=True)
            finally:
                await source.close()

        return asyncio.run(run())

    return grade


def agent(prompt="Be brief."):
    """It thinks, looks an order up, thinks again and answers."""
    request = replace(trace("").last_request, messages=[{"role": "system", "content": prompt}])
    call = Reply("", version="writer", reasoning="First musing.", tool_calls=[ToolCall("find", {"id": "A1"}, "c1")])
    turns = [
        {"role": "assistant", "content": "<think>Second musing.</think>"},
        {"role": "tool", "tool_call_id": "c1", "content": "Left the depot."},
    ]
    answer = "<think>Third musing.</think>It is on its way."
    last = Exchange("b", replace(request, messages=[*request.messages, *turns]), Reply(answer, version="writer"))
    return Trace.of([Exchange("a", request, call), last], answer)


def test_half_points_are_offered_and_kept(grade, caller):
    [grades] = grade({"calm": CALM, "charm": CALM}, trace("Hush."))
    [request] = caller.requests
    assert grades["calm"].score == grades["charm"].score == 3.5
    assert 3.5 in request.schema["properties"]["calm"]["properties"]["score"]["enum"]


def test_the_judge_sees_calls_and_results_but_no_reasoning_and_no_side(grade, caller):
    grade({"calm": CALM}, agent("Be brief."), label="base")
    grade({"calm": CALM}, agent("Be kind."), label="head")
    base, head = caller.shown()
    assert base == head
    assert all(text in base for text in ('find({"id": "A1"})', "Left the depot.", "It is on its way."))
    assert not re.search("musing|brief", base)


def test_only_the_rubrics_that_ask_for_it_see_the_request(grade, caller):
    [grades] = grade({"calm": CALM, "grounded": {"rubric": "5 sticks to it.", "sees": "request"}}, agent())
    blind, seeing = caller.shown()
    assert grades.keys() == {"calm", "grounded"}
    assert "Be brief." not in blind and "grounded" not in blind
    assert "Be brief." in seeing and "calm" not in seeing and "musing" not in seeing


@pytest.mark.parametrize(
    ("rubric", "wording"),
    [
        ("5 when the {{ animal }} sleeps.", "5 when the fox sleeps."),
        ("{{ points }}", "Warm.\n{{ short }}"),
        ("1 leaves {{slots}} unfilled.", "1 leaves {{slots}} unfilled."),
        ("1 uses style={{color: 'red'}}.", "1 uses style={{color: 'red'}}."),
    ],
)
def test_a_rubric_is_filled_where_it_names_a_field(grade, caller, rubric, wording):
    grade({"calm": {"rubric": rubric}}, trace("Hush."), cases=[{"animal": "fox", "points": ["Warm.", "{{ short }}"]}])
    assert f"- calm: {wording}\n" in caller.shown()[0]


@pytest.mark.parametrize("owl", [{}, {"ideal": None}])
def test_a_rubric_that_a_case_cannot_fill_is_refused_before_any_call(grade, caller, owl):
    cases = [{"id": "fox", "ideal": "Short."}, {"id": "owl"} | owl]
    with pytest.raises(StorygateError, match=r"axes\.calm\.rubric.*case `owl`"):
        grade({"calm": {"rubric": "{{ ideal }}"}}, trace("Hush."), cases=cases)
    assert not caller.requests


def test_the_judge_gets_a_cases_image_as_an_image(grade, caller):
    grade({"calm": CALM}, trace("A fox."), cases=[{"photo": "file://fox.png"}], more={"fox.png": b"\x89PNG"})
    text, image = caller.requests[0].messages[1]["content"]
    assert image == {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw=="}}
    assert "fox.png" in text["text"] and "base64" not in text["text"]


def test_identical_outputs_share_a_judging_but_not_its_failure(grade, caller):
    caller.replies = ["I can't tell.", "Still not."]
    failed, *others = grade({"calm": CALM}, trace("Hush."), trace("Hush."), trace("Hush."))
    assert isinstance(failed, SampleFailed)
    assert [grades["calm"].score for grades in others] == [3.5, 3.5]
    assert len(caller.requests) == 3


def test_a_score_function_gets_the_calls_when_it_takes_a_third_argument(grade):
    code = (
        "def two(output, case):\n    return 2\n"
        "def three(output, case, calls):\n    return {'score': 4.5, 'reason': repr(calls)}\n"
    )
    axes = {name: {"score": f"rules.py:{name}"} for name in ("two", "three")}
    with_call, without = grade(axes, agent(), trace("Hush."), more={"rules.py": code})
    assert (with_call["two"].score, with_call["three"].score) == (2, 4.5)
    assert with_call["three"].reason == "[{'name': 'find', 'arguments': {'id': 'A1'}}]"
    assert without["three"].reason == "[]"


def test_patterns_read_tool_calls_with_or_without_an_output(grade):
    axes = {"asks": {"checks": [{"matches": "^find"}]}, "careful": {"checks": [{"not_matches": '"force": true'}]}}
    forced = ("find", {"force": True})
    graded = grade(axes, trace("", forced), trace("One moment.", forced), trace("One moment."))
    assert [(grades["asks"].score, grades["careful"].score) for grades in graded] == [(5, 1), (5, 1), (1, 5)]
