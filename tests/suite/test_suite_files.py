"""Configs and cases, as people save and type them."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.changes.git import Repository
from storygate.errors import StorygateError
from storygate.suite.cases import make_cases
from storygate.suite.load import load_suite
from storygate.suite.records import placed_records
from storygate.suite.yaml import MAX_CASES
from storygate.targets.files import watched
from tests.project import suite

CLEAN = [{"hero": "éowyn, bold", "minutes": 1.5}, {"hero": "no", "minutes": None}, {"hero": "007", "minutes": 2}]
COMMAS = 'hero,minutes\n"éowyn, bold",1.5\nno,\n007,2\n'


def read_records(name, data):
    return [record for _, record in placed_records(name, data)]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("c.csv", COMMAS.encode()),
        ("c.csv", COMMAS.replace("\n", "\r").encode()),
        ("c.CSV", ("My cases,\n,\n" + COMMAS + ",\n\n").encode("utf-8-sig")),
        ("c.csv", "sep=;\r\nhero;minutes;\r\néowyn, bold;1.5;\r\nno;;\r\n007;2;\r\n".encode()),
        ("c.tsv", "hero\tminutes\néowyn, bold\t1.5\nno\n007\t2".encode("utf-16")),
        ("c.csv", ',hero, minutes\n0, "éowyn, bold", 1.5\n1,no,\n2,007,2\n'.encode()),
        ("c.json", json.dumps({"cases": CLEAN}).encode("utf-8-sig")),
        ("c.jsonl", "\r\n\r\n".join(map(json.dumps, CLEAN)).encode()),
        ("c.yml", "- hero: éowyn, bold\n  minutes: 1.5\n- {hero: no, minutes: }\n- {hero: '007', minutes: 2}".encode()),
    ],
)
def test_every_way_to_save_gives_the_same_cases(name, data):
    assert read_records(name, data) == CLEAN


@pytest.mark.parametrize("text", ["ask\nwhy; or not\nhow\n", "Questions\n\nask\nwhy; or not\nhow\n"])
def test_a_table_of_one_column(text):
    assert read_records("c.csv", text.encode()) == [{"ask": "why; or not"}, {"ask": "how"}]


def test_a_value_that_reads_id_is_not_a_header():
    assert read_records("c.csv", b"hero,language\nfox,en\nowl,id\nyak,fr\n")[1] == {"hero": "owl", "language": "id"}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("name", "data", "told"),
    [
        ("c.csv", COMMAS.encode("cp1252"), "line 2.*UTF-8"),
        ("c.csv", b"id,hero\na,b\nc,d,e\nf,g\n", "line 3.*no column name"),
        ("c.csv", b'id,hero\na,"b\nc,d\n', "line 2.*quote"),
        ("c.csv", b"id,id\na,b\n", "two columns"),
        ("c.csv", b"id,hero\na,b\na,c\n", "line 3.*used twice"),
        ("c.csv", b"id,hero\n", "no cases"),
        ("c.jsonl", b'{"a": 1}\n{a: 2}', "line 2"),
        ("c.jsonl", b'{"a": 1}\n' * (MAX_CASES + 1), "more than"),
        ("c.yml", b"- a\n" * (MAX_CASES + 1) + b"never: [parsed", "more than"),
        ("c.yml", b"cases:\n" + b"- a\n" * (MAX_CASES + 1) + b"never: [parsed", "more than"),
        ("c.json", b"[" * 100_000, "nesting"),
        ("c.yml", b"[" * 2000, "nesting"),
        ("c.yml", b"- &loop [*loop]", "nesting"),
        ("c.yml", BOMB.encode(), "aliases"),
        ("c.yml", b"- a: 1\n  a: 2", "line 2.*twice"),
        ("c.yml", b"- a: 1\n\tb: 2", "line 2"),
        ("c.yml", b"```yaml\n- a: 1\n```", "Remove the ```"),
        ("c.yml", "- a:\xa01\n  b: 2".encode(), "no-break space"),
        ("c.jsonl", b'[\n{"a": 1}\n]', "one whole object on each line"),
        ("c.yml", b"- otter", "line 1.*mapping"),
        ("c.xlsx", b"PK", "Save it as"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_file_that_cannot_be_read_names_the_cause(name, data, told):
    with pytest.raises(StorygateError, match=told):
        make_cases(name, placed_records(name, data))


CELL = st.text('ab ,;"\n\té', min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_is_read_back(rows, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("hero", "place"), *rows])
    assert read_records("c.csv", text.getvalue().encode()) == [{"hero": hero, "place": place} for hero, place in rows]


@given(st.sampled_from(["c.csv", "c.yml", "c.json", "c.jsonl"]), st.text('-:,;"[]{}&*!?<\n\t a1.\0', max_size=30))
def test_any_text_gives_mappings_or_a_clear_error(name, text):
    try:
        assert all(isinstance(record, dict) for record in read_records(name, text.encode()))
    except StorygateError as error:
        assert name in str(error)


def test_names_are_readable_and_survive_reordering():
    records = [{"age": 4, "hero": "A shy Otter!"}, {"age": 4, "hero": "owl"}, {"age": 9, "hero": "owl"}]
    names, backwards = ([case.id for case in make_cases("c", [("", r) for r in rs])] for rs in (records, records[::-1]))
    assert names == backwards[::-1]
    assert (names[0], len(set(names))) == ("a-shy-otter", 3)


def load(project, text):
    with Repository(project.commit({"storygate.yml": text}).path) as repository:
        return load_suite(repository.snapshot("HEAD"), "storygate.yml")


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("gate:\n  samples:\n    mxa: 3\n" + suite(), "line 3.*`mxa`.*`max`"),
        ("max_drop: 1\n" + suite(), "line 1.*belongs under.*gate"),
        ("variety: {maxdrop: 1}\n" + suite(), "line 1.*`max_drop`"),
        (suite(axes={"gate": {"checks": [{"match": "x"}]}}), "`match`.*`matches`"),
        (suite(axes={"calm": {"rubric": "x", "words": 5}}), "exactly one"),
        (suite(axes={"calm": {"rubric": "https://example.com/rubric"}}), "URL is refused"),
        (suite(cases="https://example.com/cases.csv"), "URL is refused"),
        (suite(cases="lost.csv"), "line 1.*lost.csv was not found"),
        (suite(axes={}), "at least one"),
        (suite(judge=None), "need a judge"),
        (suite(gate={"max_drop": -1}), "gate.max_drop"),
        (suite(generate={"command": "cat x", "args": ["animal"]}), "`args` goes with `app`"),
        (suite(judge={"model": "openai/j", "params": {"mock_response": "5"}}), "mock_response"),
    ],
    ids=lambda value: value[:24],
)
def test_a_config_fault_names_its_line_and_its_fix(project, text, told):
    with pytest.raises(StorygateError, match=told):
        load(project, text)


def test_falsy_settings_are_settings(project):
    config = load(project, ("variety: no\r\ngate: {max_drop: 0}\r\n" + suite()).encode("utf-8-sig")).config
    assert (config.variety_pass, config.max_drop(config.axes["calm"])) == (None, 0)


def test_watch_patterns_are_relative_to_the_config(project):
    project.commit(dict.fromkeys(["app/a.md", "app/p/b.md", "app/p/c.txt", "lib/d.py", "e.md"], "x"))
    with Repository(project.path) as repository:
        found = watched(repository.snapshot("HEAD"), "app", ["*.md", "../lib", "!a.md"])
    assert found == {"app/p/b.md", "lib/d.py"}
