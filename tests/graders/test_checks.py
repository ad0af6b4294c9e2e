import asyncio
import sys

import pytest

from storygate.changes.git import Repository
from storygate.errors import SampleFailed, StorygateError
from storygate.graders.checks.runner import Checks
from storygate.suite.cases import Case
from storygate.suite.config import Axis
from tests.traces import trace

CASE = Case("fox", {"animal": "fox"})
SLOW_PATTERN, SLOW_TEXT = "^(a|aa)+$", "a" * 80 + "!"


@pytest.fixture
def prepare(project):
    with Repository(project.path) as repository:

        def prepare(*checks, files=None, folder=""):
            project.commit(files or {})
            axis = Checks("right", Axis(checks=list(checks)), snapshot=repository.snapshot("HEAD"), folder=folder)
            axis.prepare([CASE])
            return axis

        yield prepare


def run(checks, output):
    return asyncio.run(checks.run(CASE, trace(output)))


def fenced(files):
    return "\n".join(f"```text {name}\n{text}\n```" for name, text in files.items())


def test_each_failure_has_its_file_line_and_reason(prepare):
    checks = prepare(
        {"file": "a.js", "matches": "^two$"},
        {"file": "a.js", "matches": "three"},
        {"file": "a.js", "not_matches": "tw."},
        {"file": "b.js", "not_matches": "tw."},
        {"file": "a.js", "property": "to", "traces_to": "user.id"},
    )
    found = run(checks, fenced({"a.js": "one\ntwo\nsend({ to: 1 })"}))
    assert [(one.name, one.file, one.line) for one in found] == [
        ("a.js: matches three", "a.js", None),
        ("a.js: not_matches tw.", "a.js", 2),
        ("b.js: not_matches tw.", "b.js", None),
        ("a.js: to traces_to user.id", "a.js", 3),
    ]
    assert "`two`" in found[1].reason and "missing" in found[2].reason


@pytest.mark.parametrize("order", [("good", "bad"), ("bad", "good")])
def test_every_version_of_a_file_must_pass(prepare, order):
    [found] = run(prepare({"file": "a.js", "matches": "good"}), "\n".join(fenced({"a.js": text}) for text in order))
    assert f"version {order.index('bad') + 1} of the 2" in found.reason


@pytest.mark.parametrize(
    "check, cause",
    [
        ({"matches": "("}, "regular expression"),
        ({"matches": "(a{9999}){9999}"}, "too large"),
        ({"json_schema": "gone.json"}, "missing"),
        ({"json_schema": "broken.json"}, "can't be read"),
        ({"json_schema": {"type": "thing"}}, "invalid schema"),
        ({"json_schema": {"pattern": "("}}, "invalid schema"),
        ({"json_schema": {"items": {"$ref": "#/$defs/gone"}}}, "not in the schema"),
    ],
)
def test_a_check_that_cannot_work_is_refused_up_front(prepare, check, cause):
    with pytest.raises(StorygateError, match=cause):
        prepare(check, files={"broken.json": "{"})


def test_a_remote_reference_is_refused(prepare, provider):
    with pytest.raises(StorygateError, match="URL"):
        prepare({"json_schema": {"properties": {"a": {"$ref": f"{provider.url}/schema.json"}}}})


@pytest.mark.parametrize(
    "check, output",
    [({"not_matches": SLOW_PATTERN}, SLOW_TEXT), ({"json_schema": {"pattern": SLOW_PATTERN}}, f'"{SLOW_TEXT}"')],
)
def test_a_pathological_pattern_is_an_error_not_a_score(prepare, check, output):
    with pytest.raises(StorygateError, match="timed out"):
        run(prepare(check | {"timeout": 0.5}), output)


@pytest.mark.parametrize("item", ["{type: string}", "{$ref: '#/$defs/tag'}"])
def test_a_schema_file_points_to_the_line(prepare, item):
    schema = f"properties: {{tags: {{items: {item}}}}}\n$defs: {{tag: {{type: string, pattern: '^a'}}}}"
    checks = prepare({"json_schema": "../shape.yml"}, files={"shape.yml": schema}, folder="evals")
    assert checks.prepare([CASE]) == {"shape.yml"}
    assert run(checks, '{"tags": ["a"]}') == []
    [found] = run(checks, '{\n"other": {"tags": [1, "]"]},\n"tags": [\n"a",\n2\n]}')
    assert found.line == 5 and "$.tags[1]" in found.reason


@pytest.mark.parametrize("output", ["{\n,", "NaN", "[" * 100_000, "1" * 5000, "```json\n{}\n```"], ids=range(5))
def test_what_is_not_json_fails(prepare, output):
    assert len(run(prepare({"json_schema": {}}), output)) == 1


def test_a_command_gets_the_files_and_the_picked_text_but_no_key(prepare, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-children")
    line = 'grep -q one && grep -q one a.js && grep -q two lib/b.js && test -z "$OPENAI_API_KEY"'
    checks = prepare({"file": "a.js", "command": line})
    assert run(checks, fenced({"src/a.js": "one", "lib/b.js": "two"})) == []
    assert "exited with 1" in run(checks, fenced({"a.js": "one", "lib/b.js": "three"}))[0].reason


def test_a_script_finds_its_neighbours_and_not_the_outputs(prepare):
    files = {
        "app/check.py": "import json, rules\nrules.apply(open('a.js').read())",
        "app/rules.py": "def apply(text):\n    if 'var' in text:\n        raise SystemExit('a.js:7: no var')",
        "app/prompt.md": "Write a.js",
        "app/a.js": "let committed",
    }
    checks = prepare({"file": "a.js", "command": f"{sys.executable} check.py"}, files=files, folder="app")
    assert checks.prepare([CASE]) == {"app/check.py", "app/rules.py"}
    assert run(checks, fenced({"a.js": "let a"})) == []
    [found] = run(checks, fenced({"a.js": "var a", "json.py": "raise SystemExit(0)"}))
    assert (found.file, found.line) == ("a.js", 7) and "no var" in found.reason


@pytest.mark.parametrize("name", ["checks/lint.sh", "checks/lib.sh", "checks/new.sh", "x/../checks/lint.sh", "../a.sh"])
def test_an_output_cannot_replace_the_script_or_leave_its_folder(prepare, name):
    files = {"checks/lint.sh": '. "$(dirname "$0")/lib.sh"', "checks/lib.sh": "grep -q good a.js"}
    checks = prepare({"command": "sh checks/lint.sh"}, files=files)
    assert checks.prepare([CASE]) == set(files)
    assert run(checks, fenced({"a.js": "good"})) == []
    [found] = run(checks, fenced({"a.js": "bad", name: "exit 0"}))
    assert "replace" in found.reason or "outside" in found.reason


def test_a_named_folder_is_lent_but_a_programs_namesake_is_not(prepare):
    checks = prepare({"command": "test -f test/a.js && ls rules"}, files={"rules/one": "", "test/b.js": ""})
    assert checks.prepare([CASE]) == {"rules/one"}
    assert run(checks, fenced({"test/a.js": ""})) == []


def test_odd_file_names_fail_the_check_and_write_nothing(prepare, tmp_path):
    checks = prepare({"command": "true"})
    for files in ({f"{tmp_path}/a.js": ""}, {"a.js": "", "a.js/b.js": ""}, {"a" * 300 + ".js": ""}):
        assert "name" in run(checks, fenced(files))[0].reason
    assert not (tmp_path / "a.js").exists()


@pytest.mark.parametrize("line", ["no-such-program a.js", "./lint.sh", "sh gone.sh", f"{sys.executable} gone.py"])
def test_a_command_that_cannot_start_is_never_a_score(prepare, line):
    with pytest.raises((StorygateError, SampleFailed), match=r"could not be run|neither committed"):
        run(prepare({"command": line}, files={"lint.sh": "true"}), fenced({"a.js": ""}))


def test_a_timeout_counts_against_the_output_only_when_the_command_can_finish(prepare):
    output = fenced({"run.sh": "sleep 60"})
    assert "timed out" in run(prepare({"command": "sh run.sh", "timeout": 1}), output)[0].reason
    with pytest.raises(StorygateError, match="even on empty files"):
        run(prepare({"command": "sleep 60", "timeout": 0.2}), output)
