"""Commands, setup, the environment, and the end of every child."""

import asyncio
import json
import subprocess
import sys
import time

import pytest

from storygate.errors import SampleFailed, StorygateError
from tests.targets.runtime.conftest import is_running


def test_a_command_gets_the_case_and_a_seed_in_its_own_folder(app):
    app.propose({"suite/tale.txt": "old"}, {"suite/tale.txt": "new"})
    line = "cat; cat tale.txt; echo $STORYGATE_SEED; echo noise >&2; rm tale.txt"
    assert app.command(line, {"hero": "Zoë"}, side="base", folder="suite") == '{"hero": "Zoë"}\nold7\n'
    assert app.project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("line", "kind", "expected"),
    [
        ("echo broke >&2; exit 4", SampleFailed, "code 4.\nIt printed:\nbroke"),
        ("sleep 100", SampleFailed, "timed out after 1 s"),
        ("head -c 3000000 /dev/zero", SampleFailed, "more than 2 MB"),
        ("no-such-program", StorygateError, "not found"),
        ("python tale.py", SampleFailed, 'It printed:\nFile "tale.py", line 1, in <module>\nKeyError: 5'),
    ],
)
def test_a_failed_command_says_why(app, line, kind, expected):
    with pytest.raises(kind) as raised:
        app.propose({"tale.py": "{}[5]"}).command(line, timeout=1 if "sleep" in line else None)
    assert expected in str(raised.value)


def test_only_listed_variables_pass_and_their_paths_follow_the_side(app, monkeypatch):
    app.propose({"prompts/tone": "old"}, {"prompts/tone": "new"})
    variables = {"OPENAI_API_KEY": "hidden", "GITHUB_TOKEN": "hidden", "PROMPTS": str(app.path / "prompts")}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    seen = app.command("cat $PROMPTS/tone; env", side="base", env=["PROMPTS", "GITHUB_TOKEN"])
    assert seen.startswith("old")
    assert "hidden" not in seen


def test_setup_runs_once_before_any_use(app):
    app.propose({"app.py": "def build(): return open('built').read()"})

    async def work(code):
        return await asyncio.gather(code.call("app.py:build", [], 1), code.command("cat built", None, 1))

    assert app.run(work, setup="echo once >> built") == ["once\n", "once\n"]
    assert not (app.path / "built").exists()
    assert app.error("app.py:build", setup="echo no luck; false").endswith("code 1.\nIt printed:\nno luck")


STUCK = {
    "stuck.py": """\
import os, re, subprocess
def run(file):
    children = [subprocess.Popen(["sleep", "300"], **how) for how in ({"start_new_session": True}, {"env": {}})]
    with open(file, "w") as out:
        print([os.getpid(), *(child.pid for child in children)], file=out)
    re.match("(a+)+$", "a" * 99 + "!")  # holds the interpreter's lock
""",
    "stuck.cjs": """\
exports.run = (file) => {
  const child = require('child_process').spawn('sleep', ['300'], { detached: true });
  require('fs').writeFileSync(file, JSON.stringify([process.pid, child.pid]) + '\\n');
  for (;;);
};
""",
}
RUN = """\
import asyncio, pathlib, sys
from storygate.targets.runtime.code import AppCode
from storygate.changes.git import Repository
from storygate.suite.config import Generate
code = AppCode(Repository(pathlib.Path(sys.argv[1])).snapshot("main"), "", Generate(command="unused"), "base")
asyncio.run({})
"""


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def written_pids(file):
    until(lambda: file.exists() and file.read_text().endswith("\n"))
    return json.loads(file.read_text())


@pytest.mark.parametrize("file", STUCK)
def test_close_ends_a_stuck_child_and_its_descendants(app, tmp_path, file):
    async def work(code):
        call = asyncio.create_task(code.call(f"{file}:run", [str(tmp_path / "pids")], 1))
        pids = await asyncio.to_thread(written_pids, tmp_path / "pids")
        assert all(map(is_running, pids))
        await code.close()
        with pytest.raises(StorygateError, match="was stopped"):
            await call
        until(lambda: not any(map(is_running, pids)))

    app.propose(STUCK).run(work)


@pytest.mark.parametrize(
    "use",
    [
        "code.call('stuck.py:run', [sys.argv[2]], 1)",
        "code.call('stuck.cjs:run', [sys.argv[2]], 1)",
        "code.command(f'sleep 300 & echo [$$, $!] > {sys.argv[2]}; wait', None, 1)",
    ],
)
def test_no_child_outlives_a_killed_run(app, tmp_path, monkeypatch, use):
    app.propose(STUCK)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", RUN.format(use), app.path, tmp_path / "pids"]) as run:
        try:
            pids = written_pids(tmp_path / "pids")
        finally:
            run.kill()
    until(lambda: not any(map(is_running, pids)))
    until(lambda: not list(tmp_path.glob("storygate-*/storygate-app-*/")))
