import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.graders.replies import Unreadable
from storygate.scaffold.choice import Choice
from storygate.scaffold.draft import Draft, read_draft
from storygate.scaffold.files import cases_text, config_text
from storygate.scaffold.shape import TEXT, Fixed
from storygate.suite.cases import Case
from storygate.suite.expressions import fill
from storygate.suite.yaml import parse_yaml

RUBRIC = "1: it promises a refund. 3: it hints at one. 5: it does neither."
TRICKY = [
    "{{",
    "}}",
    "{%",
    "{#",
    "{",
    "\n",
    " ",
    ": ",
    "- ",
    "# ",
    "!x",
    "*a",
    "---",
    "null",
    "1.10",
    "TRUE",
    "\x85",
    "'",
]
texts = st.lists(st.sampled_from(TRICKY) | st.text(max_size=3), max_size=6).map("".join)


def read(questions, axes):
    cases = [{"name": "Same name!", "fields": {"question": question}} for question in questions]
    reply = json.dumps({"cases": cases, "axes": [{"name": name, "rubric": rubric} for name, rubric in axes]})
    return read_draft(f"```json\n{reply}\n```", shape={"question": TEXT, "model": Fixed("m")}, model="judge")


def test_a_draft_keeps_only_what_is_safe_to_write():
    questions = ["a", "b", "b", "file://.env", "c", "PLACEHOLDER 1: put real question here", "\ud800", "d"]
    draft = read(questions, [("all", RUBRIC), ("No refunds", RUBRIC), ("path", "README.md"), ("x", f"file://{RUBRIC}")])
    assert [(case["question"], case["model"]) for case in draft.cases] == [(text, "m") for text in "abcd"]
    assert len({case["id"] for case in draft.cases}) == 4
    assert len(draft.rubrics) == 2 and "no_refunds" in draft.rubrics and "all" not in draft.rubrics


@pytest.mark.parametrize("questions, axes", [("ab", [("x", RUBRIC)]), ("abcd", []), ([1, 2, 3, 4], [("x", RUBRIC)])])
def test_a_thin_or_misshapen_draft_is_refused(questions, axes):
    with pytest.raises(Unreadable):
        read(questions, axes)


@given(text=texts)
def test_text_reads_back_as_it_was_written(text):
    choice = Choice(reference="", generate={"app": f"{text}.py:f"}, shape={}, proof=None)
    rubric = f"Say {text.replace(chr(13), '')} now"  # Jinja turns a carriage return into a new line
    draft = Draft(model=text, cases=[{"id": "a", "question": text}], rubrics={"calm": rubric})
    assert parse_yaml("cases", cases_text(choice, draft), holds_cases=True).value == draft.cases
    config = parse_yaml("config", config_text(choice, cases_path=text, judge=text, draft=draft)).value
    assert (config["cases"], config["judge"]["model"], config["generate"]) == (text, text, choice.generate)
    assert fill(config["axes"]["calm"]["rubric"], Case("a", {})) == rubric
