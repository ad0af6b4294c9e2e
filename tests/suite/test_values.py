"""Every value reaches a template as it was typed."""

import csv
import io
import json
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.errors import StorygateError
from storygate.result import CaseResult
from storygate.suite.cases import Case, make_cases
from storygate.suite.expressions import evaluate, fill
from storygate.suite.records import placed_records
from storygate.suite.sandbox import Sandbox
from storygate.suite.values import scalar


def case_from(name, text):
    return make_cases(name, placed_records(name, text.encode()))[0]


def cell(text, separator=","):
    csv.writer(table := io.StringIO(), delimiter=separator).writerows([("id", "v"), ("a", text)])
    return case_from("c.csv", table.getvalue())


def in_yaml(text):
    return case_from("c.yml", f"- id: a\n  v: {text}")


@pytest.mark.parametrize("read", [cell, in_yaml])
@pytest.mark.parametrize(
    "text",
    ["3.10", "2.0", "41E22", "007", "+44", "-0", "0x1F", "1_000", ".5", ".inf", "12:30", "2024-01-05", "9" * 30,
     "TRUE", "false", "True", "no", "1.5", '[{"sold": true, "note": null}]', '{"é": [1, 2]}'],
)  # fmt: skip
def test_a_value_prints_as_typed(read, text):
    assert fill("<{{ v }}|{{ v | trim }}|{{ '' ~ v }}>", read(text)) == f"<{text}|{text}|{text}>"


@given(st.text('01.,e-+ []"\n\ttrue;', min_size=1, max_size=8).filter(str.strip), st.sampled_from(",;\t"))
def test_any_cell_prints_as_typed(text, separator):
    assert fill("<{{ v }}>", cell(text, separator)) == f"<{text}>"


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_a_number_prints_back_the_same_in_javascript():
    texts = ["0", "-3", "1.5", "2.0", "0.0001", "0.00001", "1e-07", "1e+16", str(2**53 - 1), str(2**53 + 1), "0.1"]
    values = [scalar(text) for text in texts]
    script = f"console.log({json.dumps(values)}.join(' '))"
    assert subprocess.check_output(["node", "-e", script], text=True).split() == texts
    assert [value for value in values if not isinstance(value, str)] == [0, -3, 1.5, 0.0001, 2**53 - 1, 0.1]


def test_a_json_number_is_a_number_and_prints_as_typed():
    case = case_from("c.jsonl", '{"price": 24.50, "order": {"tax": 1.10}}')
    assert fill("{{ price }} {{ order.tax }} {{ price * 2 }}", case) == "24.50 1.10 49.0"
    assert json.dumps(case.for_code) == '{"price": 24.5, "order": {"tax": 1.1}}'


def test_typed_values_can_be_stored_in_a_result():
    fields = in_yaml("3.10").fields | case_from("c.json", '[{"n": 1.50}]').fields
    stored = json.loads(CaseResult(id="a", fields=fields).model_dump_json())
    assert stored["fields"] == {"id": "a", "v": "3.10", "n": 1.5}


@pytest.mark.parametrize(
    ("text", "expression", "value"),
    [
        ("2.50", "v * 2", 5),
        ("2.50", "2 * v + v", 7.5),
        ("2.50", "v > 10", False),
        ("2.50", "v == 2.5 and v == '2.50' and v is number", True),
        ("2.50", "'$' + v", "$2.50"),
        ("2.50", "['%.1f' | format(v), v | int, v | float, v | round(1)]", ["2.5", 2, 2.5, 2.5]),
        ("0.00", "not v", True),
        ("1,5", "v * 2", 3),
        ("FALSE", "[not v, v is false, v == false, v | tojson]", [True, True, True, "false"]),
        ("TRUE", "v", True),
        ("3", "['-' * v, '0' * v]", ["---", "000"]),
        ("", "[v is none, v == none, v or 'x', v | length, v | default('x', true)]", [True, True, "x", 0, "x"]),
        ("", "v", None),
        ("[3, 1]", "v | sort", [1, 3]),
    ],
)
def test_a_value_works_as_what_it_stands_for(text, expression, value):
    assert evaluate(expression, cell(text, ";")) == value


def test_a_null_is_empty_under_every_filter():
    shown = {name: fill(f"<{{{{ v | {name} }}}}>", cell("")) for name in Sandbox().filters}
    counted = dict.fromkeys(["length", "count", "wordcount", "int", "sum"], "<0>")
    assert {name: text for name, text in shown.items() if text != "<>"} == counted | {
        "float": "<0.0>",
        "tojson": "<null>",
    }


def test_values_inside_lists_print_as_typed():
    assert fill("<{{ v | join(' ') }}>", in_yaml("[true, null, 1.10, {a: b}]")) == '<true  1.10 {"a": "b"}>'


def test_settings_beside_inline_cases_stay_numbers(files):
    config = "cases: [{v: 1.0}]\ngenerate: {model: m, prompt: p.md, params: {top_p: 1.0}}\naxes: {n: {words: 5}}"
    loaded = files.load({"storygate.yml": config})
    assert (loaded.cases[0].fields, loaded.config.generate.params) == ({"v": "1.0"}, {"top_p": 1.0})


CASE = Case("c", {"tools": ["find", "a.b"], "n": 1.5, "Name": "a.b", "vars": {"q": "why"}})


@pytest.mark.parametrize(
    ("text", "value", "quoted"),
    [
        ("{{ tools }}", ["find", "a.b"], ["find", r"a\.b"]),
        (" {{ n }}\n", 1.5, r"1\.5"),
        ("^{{ name }}.{{ n }}$\n", "^a.b.1.5$\n", "^a\\.b.1\\.5$\n"),
        ("{{ q }}{#x} {{ q }}", "why{#x} why", "why{#x} why"),
        ("{{- [{'a': {'b': n}}] | length -}}", 1, "1"),
        ("a{2} {# b #}", "a{2} {# b #}", "a{2} {# b #}"),
    ],
)
def test_fill(text, value, quoted):
    assert (fill(text, CASE), fill(text, CASE, quote=re.escape)) == (value, quoted)


@pytest.mark.parametrize(
    ("expression", "told"),
    [
        ("nmae", "`nmae`, case `c`: 'nmae' is undefined. The case has: tools, n"),
        ("[nmae]", "undefined"),
        ("{'a': vars.lost}", "lost"),
        ("range", "Jinja's functions"),
        ("'$1,250' * 2", "can't be multiplied"),
        ("n +", "not valid Jinja"),
        ("n.__class__", "unsafe"),
    ],
)
def test_a_bad_expression_names_the_cause(expression, told):
    with pytest.raises(StorygateError, match=told):
        evaluate(expression, CASE)
