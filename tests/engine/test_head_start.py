"""When litellm's import begins. These runs are real processes, since the usual forks have it loaded already."""

import subprocess
import sys

import pytest

BUILDER = "def build(case):\n    return open('tone.txt').read() + case['animal']\n"
# It prints whether the import was begun by the time that the app was started, and whether it was begun at all.
WATCHED = """
import sys
from storygate.cli import main
from storygate.gateway.loading import import_litellm
from storygate.targets.runtime.host import Host

def begun():
    return bool(import_litellm.cache_info().currsize)

def start(*args, start=Host.start):
    print("begun at the app's start:", begun())
    return start(*args)

def run(run=main._run):
    code = run()
    print("begun at all:", begun())
    return code

Host.start, main._run = start, run
main.main()
"""


@pytest.fixture
def check(project):
    def propose_and_check(head):
        if head:
            settings = {"generate": {"model": "openai/writer", "prompt": "b.py:build"}, "cases": [{"animal": "fox"}]}
            project.propose(head, {"b.py": BUILDER, "tone.txt": "soothing"}, **settings)
        command = [sys.executable, "-c", WATCHED, "check"]
        done = subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return propose_and_check


def test_an_edit_to_a_file_that_the_builder_names_gets_a_head_start_and_its_repeat_needs_none(check):
    first = check({"tone.txt": "gentle"})
    assert "Passed" in first
    assert "start: True" in first
    assert "begun at all: False" in check(None)


def test_an_unrelated_change_never_begins_it(check):
    assert "begun at all: False" in check({"README.md": "Hello"})


def test_a_wrong_guess_still_ends_cleanly(check):
    printed = check({"b.py": BUILDER + "# A note.\n"})
    assert "Skipped" in printed
    assert "begun at all: True" in printed
