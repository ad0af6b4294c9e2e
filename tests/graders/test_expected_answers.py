"""Checks with a case's values in them, from the config's text to the findings."""

import asyncio
import csv
import io
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.errors import StorygateError
from storygate.graders.checks.data import same
from storygate.graders.checks.json_parts import NotFound, find_json
from storygate.graders.checks.runner import Checks
from storygate.suite.cases import Case
from storygate.suite.config import Axis
from tests.traces import trace

EQUALS = '[{equals: "{{ v }}"}]'
AT_PATH = '[{path: a, equals: "{{ v }}"}]'
OWN = '"{{ v }}"'


class Gated:
    """One axis, prepared. `cases` is YAML, or else `cells` fill the column `v` of a table."""

    def __init__(self, files, checks, cases="[{id: c0, hero: fox}]", *, cells=None, more=None):
        table = io.StringIO()
        csv.writer(table).writerows([["id", "v"], *([f"c{n}", cell] for n, cell in enumerate(cells or []))])
        config = (
            f"cases: {'cases.csv' if cells else cases}\n"
            "generate: {model: openai/writer, prompt: prompt.md}\n"
            f"axes:\n  right:\n    checks: {checks}\n"
        )
        self.suite = suite = files.load({"storygate.yml": config, "cases.csv": table.getvalue()} | (more or {}))
        self.checks = Checks("right", suite.config.axes["right"], snapshot=suite.snapshot, folder=suite.folder)
        self.files = self.checks.prepare(suite.cases)

    def findings(self, output, *calls, case=0):
        return asyncio.run(self.checks.run(self.suite.cases[case], trace(output, *calls)))

    def passing(self, *outputs, case=0):
        return [output for output in outputs if not self.findings(output, case=case)]


@pytest.fixture
def gated(files):
    return lambda *arguments, **options: Gated(files, *arguments, **options)


def in_memory(checks, output, **fields):
    """The findings of checks that read no committed file."""
    axis = Checks("right", Axis(checks=checks), snapshot=None, folder="")
    return asyncio.run(axis.run(Case("c", fields), trace(output)))


ANSWERS = [
    ("billing", ["billing", " billing\n"], ["Billing", "billing.", '"billing"', ""]),
    ("007", ["007"], ["7", "7.0"]),
    ("0x10", ["0x10"], ["16"]),
    ("3.10", ["3.10"], ["3.1"]),
    ("18", ["18", "18.0"], ["180", '"18"', "018"]),
    ("0", ["0"], ["false", "", "null"]),
    ("false", ["false", "False"], ["0", "", "true"]),
    ("null", ["null", ""], ["0", "false", "none"]),
    ('""', ["", " \n"], ["null", "x"]),
    ("no", ["no"], ["false"]),
    ("café", ["cafe\u0301"], ["cafe"]),
    (
        "{a: [1, 2.50], b: true}",
        ['{"b":true,"a":[1.0,2.5]}', '```json\n{"a": [1, 2.5], "b": true}\n```'],
        ['{"a": [1, 2.5], "b": 1}', '{"a": [2.5, 1], "b": true}', '{"a": [1, 2.5], "b": true, "c": 0}', "{"],
    ),
]


@pytest.mark.parametrize(("value", "right", "wrong"), ANSWERS, ids=[answer[0] for answer in ANSWERS])
def test_a_value_means_the_same_in_the_config_a_case_and_its_own_checks(gated, value, right, wrong):
    assert gated(f"[{{equals: {value}}}]").passing(*right, *wrong) == right
    assert gated(EQUALS, f"[{{v: {value}}}]").passing(*right, *wrong) == right
    assert gated(OWN, f"[{{v: [{{equals: {value}}}]}}]").passing(*right, *wrong) == right


def test_a_cell_stands_for_its_text_and_for_the_value_that_it_spells(gated):
    cells = {
        "90210": (["90210", '"90210"', "90210.0"], ["90211", "[90210]"]),
        "24.50": (["24.5", '"24.50"'], ['"24.5"']),
        "007": (['"007"'], ["7"]),
        "TRUE": (["true", '"true"'], ["1", "false"]),
        "": (["null", '""'], ["0", "false", '"x"', "[]"]),
        '{"b": 1}': (['{"b":1}'], ['{"b": "1"}']),
        "[1]": (["[1]"], ['["1"]']),
    }
    axis = gated(AT_PATH, cells=list(cells))
    for case, (right, wrong) in enumerate(cells.values()):
        assert [part for part in right + wrong if not axis.findings(f'{{"a": {part}}}', case=case)] == right


def test_outside_a_table_a_number_is_not_its_text():
    checks = [{"path": "a", "equals": "{{ v }}"}]
    assert in_memory(checks, '{"a": "2"}', v=2)
    assert in_memory(checks, "{}", v=None)
    assert not in_memory(checks, '{"a": 2}', v="2")


@pytest.mark.parametrize(("value", "advised"), [("1,250", True), ("1 250", True), ("$1250", True), ("1251", False)])
def test_a_number_with_a_separator_is_not_guessed(value, advised):
    [found] = in_memory([{"path": "a", "equals": "{{ v }}"}], '{"a": 1250}', v=value)
    assert ("counts as text" in found.reason) == advised


def test_ignore_case_reaches_into_json():
    checks = [{"equals": "{{ v }}", "ignore_case": True}]
    assert not in_memory(checks, "STRASSE", v="Straße")
    assert not in_memory(checks, '["OSLO"]', v=["oslo"])


def test_a_finding_has_one_name_and_each_cases_value(gated):
    axis = gated(AT_PATH, cells=["billing", "24.50"])
    [first], [second] = axis.findings('{"a": "shipping"}'), axis.findings("Sorry!", case=1)
    assert first.name == second.name == "a: equals {{ v }}"
    assert (first.expected, second.expected) == ("billing", "24.50")
    assert "shipping" in first.reason and "not JSON" in second.reason


def test_only_an_empty_expected_value_makes_an_empty_output_right(gated):
    axis = gated(EQUALS, cells=["", "0", "false", "x"])
    assert [axis.checks.expects_empty(case) for case in axis.suite.cases] == [True, False, False, False]
    assert axis.passing("", "billing") == [""]
    part = gated(AT_PATH, cells=[""])
    assert not part.checks.expects_empty(part.suite.cases[0])


@pytest.mark.parametrize("path", ["a.1.b c", "$.a[1].b c", "a[-1]['b c']", '["a"][1]["b c"]', "a.{{ n }}.b c"])
def test_a_path_in_any_spelling(path):
    assert not in_memory([{"path": path, "equals": 5}], 'Here:\n```JSON\n{"a": [0, {"b c": 5}]}\n```\n[1] Done.', n=1)


def test_every_kind_reads_the_part_and_fails_without_it():
    checks = [{"not_contains": "note"}, {"matches": r"\Aok\Z"}, {"json_schema": {"type": "string"}}]
    checks = [check | {"path": "a"} for check in checks]
    assert not in_memory(checks, '{"a": "ok", "note": 1}')
    assert len(in_memory(checks, '{"b": "ok"}')) == 3


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text("a`{\n"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab`"), inner, max_size=3),
    max_leaves=8,
)


@given(JSON, st.sampled_from(["%s", "```\n%s\n```", "Sure:\n```json %s```\nMore?"]), st.sampled_from([None, 2]))
def test_json_is_found_in_any_layout(value, wrapping, indent):
    assert same(find_json(wrapping % json.dumps([value], indent=indent)), [value])


@pytest.mark.parametrize("text", ["NaN", "[" * 100_000, "```\n[1]\n```\n```\n[2]\n```", "```[" * 9999], ids=range(4))
def test_doubtful_json_is_not_read(text):
    with pytest.raises(NotFound):
        find_json(text)


@pytest.mark.parametrize("cell", ['["30 days", "Returns"]', "['30 days', 'Returns']"])
def test_contains_wants_every_item_and_not_contains_none(gated, cell):
    outputs = ("RETURNS take 30 Days.", "Returns are easy.", "Hello.")
    assert gated('[{contains: "{{ v }}"}]', cells=[cell]).passing(*outputs) == [outputs[0]]
    assert gated('[{not_contains: "{{ v }}"}]', cells=[cell]).passing(*outputs) == [outputs[2]]


def test_a_call_beside_the_output_can_break_a_check_but_not_tell_a_fact(gated):
    axis = gated("[{contains: [1.50, A1]}, {not_contains: refund}, {not_matches: ref.nd}, {matches: A1}]")
    found = axis.findings("It costs 1.50.", ("refund", {"id": "A1"}))
    assert [one.name for one in found] == ["contains 1.50, A1", "not_contains refund", "not_matches ref.nd"]
    assert "tool call" in found[2].reason and found[2].line is None


@pytest.mark.parametrize(
    "cell",
    ["find, cancel", "[find, cancel]", '["find", "cancel"]', '[{"name": "find", "arguments": {"id": 7}}, "cancel"]'],
)
def test_calls_from_a_cell_come_in_order(gated, cell):
    axis = gated('[{calls: "{{ v }}"}]', cells=[cell])
    find, cancel = ("find", {"id": 7, "all": True}), ("cancel", {})
    assert not axis.findings("", find, ("log", {}), cancel)
    [found] = axis.findings("", cancel, find)
    assert "order" in found.reason and found.expected.endswith(", cancel")


def test_arguments_take_a_cases_values(gated):
    axis = gated('[{calls: {name: find, arguments: {order: {id: "{{ v }}"}, code: 007}}}]', cells=["1234"])
    for order, code, holds in [("1234", "007", True), (1234, "007", True), (1235, "007", False), (1234, 7, False)]:
        assert bool(axis.findings("", ("find", {"order": {"id": order, "new": 1}, "code": code}))) != holds


@pytest.mark.parametrize("cell", ["", "[]"])
def test_no_expected_call_means_that_none_is_made(gated, cell):
    axis = gated('[{calls: "{{ v }}"}]', cells=[cell])
    assert not axis.findings("Hello.")
    assert axis.findings("Hello.", ("cancel", {}))[0].expected == "no tool call"


def test_not_calls_with_arguments(gated):
    axis = gated("[{not_calls: [wipe, {name: cancel, arguments: {force: true}}]}]")
    assert not axis.findings("", ("cancel", {"force": 1}))
    assert axis.findings("", ("cancel", {"force": True})) and axis.findings("Done.", ("wipe", "{"))


@given(st.text("a.*+?()[]{}|\\^$#- \n", min_size=1).filter(str.strip))
def test_a_value_in_a_pattern_is_literal(value):
    checks = [{"matches": r"\A<{{ v }}>\Z"}, {"matches": "{{ v }}"}]
    assert not in_memory(checks, f"<{value.strip()}>", v=value)
    assert len(in_memory(checks, "<b>", v=value)) == 2


@pytest.mark.parametrize(
    "check",
    [
        {"not_matches": "{{.*}}"},
        {"not_matches": r"{{\s*\w+\s*}}|{%"},
        {"not_matches": "{{ user }}"},
        {"not_contains": "{{"},
        {"command": "! grep -qF '{{ user }}'"},
        {"command": "awk '/user/ {{exit 1}}'"},
    ],
    ids=str,
)
def test_braces_that_name_no_field_are_text(gated, check):
    assert gated(json.dumps([check])).passing("Dear Ann", "Dear {{ user }}") == ["Dear Ann"]


def test_a_name_that_is_no_field_is_named_in_a_warning(gated):
    [notice] = gated('[{not_matches: "{{ user }}"}, {not_matches: "{{.*}}"}]').suite.notices
    assert "{{ user }}" in notice.message
    raw = gated('[{not_matches: "{% raw %}{{ hero }}{% endraw %}"}]')
    assert not raw.suite.notices and raw.passing("fox", "{{ hero }}") == ["fox"]


@pytest.mark.parametrize("slot", ["{{ v }}", '"{{ v }}"', "'{{ v }}'"])
def test_a_command_gets_a_value_as_one_argument(gated, tmp_path, slot):
    value = f'it\'s "$(touch {tmp_path}/ran)"; `touch {tmp_path}/ran` *'
    axis = gated(json.dumps([{"command": f'test "$(cat)" = {slot}'}]), cells=[value, "plain"])
    assert axis.passing(value, "plain") == [value]
    assert axis.passing(value, "plain", case=1) == ["plain"]
    assert not (tmp_path / "ran").exists()


def test_a_value_can_pick_a_committed_file(gated):
    checks = [{"command": f"{sys.executable} tests/{{{{ v }}}}.py"}, {"json_schema": "{{ v }}.json"}]
    more = {"tests/one.py": "assert input() == '1'", "one.json": '{"type": "integer"}'}
    axis = gated(json.dumps(checks), cells=["one"], more=more)
    assert axis.files == set(more) and len(axis.findings("x")) == 2 and not axis.findings("1")


@pytest.mark.parametrize(
    "line",
    [
        "{{ v }}",
        "true && {{ v }} x",
        "sh -c {{ v }}",
        "python {{ v }}",
        "python -c \"print('{{ v }}')\"",
        "eval echo {{ v }}",
        "echo {{ v }} | sh",
        "cat <<END\n{{ v }}\nEND",
    ],
)
def test_a_value_is_refused_where_it_would_be_code(line):
    with pytest.raises(StorygateError, match="argument of its own"):
        in_memory([{"command": line}], "", v="true")


@pytest.mark.parametrize("cell", ['[{"contains": "007"}]', '{"contains": "007"}', "[{contains: 007}]", "contains: 007"])
def test_own_checks_from_a_cell(gated, cell):
    axis = gated(OWN, cells=[cell, "contains: other"])
    assert axis.passing("agent 007", "agent 7") == ["agent 007"]
    assert axis.findings("x")[0].name == axis.findings("x", case=1)[0].name


def test_an_empty_value_leaves_a_case_to_the_other_checks(gated):
    axis = gated('[{contains: "{{ v }}"}, {not_contains: refund}]', cells=["", "days"])
    assert axis.passing("Hello.", "A refund.") == ["Hello."]
    with pytest.raises(StorygateError, match="empty in every case"):
        gated('[{contains: "{{ v }}"}, {not_contains: refund}]', cells=["", "[]"])


@pytest.mark.parametrize(
    ("checks", "cell", "cause"),
    [
        ('[{contains: "{{ v }}"}]', "", "nothing to check"),
        ('[{not_contains: "{{ v }}"}]', '[""]', "nothing to check"),
        ('[{not_calls: "{{ v }}"}]', "[]", "nothing to check"),
        ('[{matches: "{{ v }}"}]', "", "nothing to check"),
        ('[{command: "{% if v %}false{% endif %}"}]', "", "nothing to check"),
        ('[{matches: "Dear {{ v }}"}]', "", "empty"),
        ('[{command: "grep {{ v }}"}]', "", "empty"),
        ('[{equals: "{{ expected }}"}]', "x", "'expected' is undefined"),
        ('[{equals: "{{ v }"}]', "x", "not valid Jinja"),
        ('[{matches: "{{ ids }}"}]', "x", "'ids' is undefined"),
        ('[{calls: "{{ v }}"}]', "find(id=1)", "not a call"),
        ('[{path: "{{ v }}", equals: 1}]', "items[*]", "not a path"),
        (OWN, "", "nothing to check"),
        (OWN, "[]", "nothing to check"),
        (OWN, "billing", "not a mapping"),
        (OWN, "[{contains: x", "not valid YAML"),
        (OWN, '[{"type": "contains", "value": "x"}]', "`type` is an unknown key"),
        (OWN, '[{"matches": "("}]', "regular expression"),
        (OWN, '[{"command": "true"}]', "can't bring a `command`"),
    ],
)
def test_a_fault_is_found_up_front_and_names_the_case(gated, checks, cell, cause):
    with pytest.raises(StorygateError) as raised:
        gated(checks, cells=[cell])
    assert all(part in str(raised.value) for part in ("axes.right.checks", "case `c0`", cause))


@pytest.mark.parametrize(
    ("checks", "cause"),
    [
        ("expect", "give a list of checks"),
        ("[]", "at least one"),
        ("[{contain: x}]", "Did you mean `contains`"),
        ("[{equals: a, contains: b}]", "not equals and contains"),
        ("[{matches: a, ignore_case: true}]", "goes with `equals`"),
        ("[{path: a, calls: find}]", "not a call"),
        ("[{equals: {{ v }}}]", "in quotes"),
    ],
)
def test_a_fault_in_the_config_is_told_once_with_its_line(gated, checks, cause):
    with pytest.raises(StorygateError, match=rf"\Astorygate.yml, line 5: .*{cause}.*\Z"):
        gated(checks)


def test_a_value_in_a_schemas_pattern_is_literal_text(files):
    gated = Gated(files, '[{json_schema: {pattern: "^Total: {{ v }}$"}}]', cells=["$1.50 (net)"])
    assert gated.passing('"Total: $1.50 (net)"', '"Total: 1x50 net"') == ['"Total: $1.50 (net)"']
