import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from storygate.errors import StorygateError
from storygate.report.files import write_reports
from storygate.report.terminal import print_result, progress
from storygate.result import Result
from tests.report import results

FILES = {"result.json", "comment.md", "report.md", "report.html", "junit.xml"}


@pytest.mark.parametrize("make", results.EVERY)
def test_every_verdict_writes_every_file_and_junit_agrees_with_it(make, tmp_path):
    result = make()
    write_reports(result, tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == FILES | ({"fix.patch"} if result.blame else set())
    assert Result.model_validate_json((tmp_path / "result.json").read_text()) == result
    junit = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (junit.get("failures") != "0", junit.get("errors") != "0") == (result.exit_code == 1, result.exit_code == 2)
    report = (tmp_path / "report.md").read_text()
    for run in (result, *result.rivals):
        assert all(output.text in report and output.id in report for output in run.outputs)


def test_files_stay_valid_whatever_the_text(tmp_path):
    result = results.saying("a\x00\x0b\uffff]]><b>&")
    result.errors.append("half a pair \ud83d")
    result.cases[0].fields["weight"] = float("nan")
    write_reports(result, tmp_path)
    assert "a]]><b>&" in "".join(ElementTree.parse(tmp_path / "junit.xml").getroot().itertext())
    assert json.loads((tmp_path / "result.json").read_text(), parse_constant=pytest.fail)["verdict"] == "blocked"


def test_a_link_in_the_folder_is_replaced_and_not_followed(tmp_path):
    (tmp_path / "precious").write_text("kept")
    (tmp_path / "comment.md").symlink_to(tmp_path / "precious")
    write_reports(results.skipped(), tmp_path)
    assert (tmp_path / "precious").read_text() == "kept"


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(StorygateError, match=r"Can't write .*result\.json"):
        write_reports(results.skipped(), tmp_path / "out")


def test_a_skipped_run_imports_nothing_slow(tmp_path):
    script = """
import pathlib, sys
from storygate.report import files, terminal
from storygate.result import Result
result = Result(verdict="skipped", config="storygate.yml")
with terminal.progress():
    files.write_reports(result, pathlib.Path(sys.argv[1]))
terminal.print_result(result)
print({"rich", "jinja2"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert printed == "Skipped: no prompt changed\nset()\n"


def test_the_terminal_gets_whole_errors_and_no_commands(capsys):
    result = results.saying("::error::[bold]x\x1b]0;title\x07\r ::add-mask::y ##[group]")
    result.errors.append("in " + "deep/" * 100 + "prompt.md")
    print_result(result)
    printed = capsys.readouterr().out
    assert result.errors[-1] in printed and "[bold]x" in printed and "-1.50" in printed
    assert "\x1b" not in printed and "##[" not in printed
    assert not [line for line in printed.splitlines() if line.lstrip().startswith("::")]


def test_progress_does_not_flood_a_log(capsys):
    with progress() as update:
        for done in range(100):
            update(done, 100)
    assert capsys.readouterr().err == "Writing and grading: 0 of 100 outputs\n"


def test_progress_is_a_bar_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with progress() as update:
        update(3, 8)
    assert "3/8" in capsys.readouterr().err
