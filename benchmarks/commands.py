"""Every command, through the command line and the action, against a loopback model that answers at once.

    scripts/install-sdks
    python -m benchmarks.commands [template] [app]

Each part takes a small and a large repository through the same life: set-up, a stored base, and then pull requests.
The large one has more cases, and this Python's standard library as its other code. The app is on the OpenAI SDK.
Outputs have 1,300 words. They are graded by two rubrics, their length, and a pattern. GitHub is a loopback stand-in.
"""

import argparse
import sysconfig
from collections import defaultdict
from pathlib import Path

from benchmarks.stopwatch import (
    RUBRIC,
    STORYGATE,
    action,
    cases,
    chosen_parts,
    litellm_import_seconds,
    print_table,
    scratch_project,
    timed,
)
from tests.hosted import Hosted
from tests.project import suite
from tests.sdks import lend_sdks
from tests.standins.app_provider import AppProvider
from tests.standins.github import GitHub

APP = """\
from pathlib import Path

from openai import OpenAI

client = OpenAI()


def tell(animal):
    prompt = Path("prompt.md").read_text().format(animal=animal)
    reply = client.chat.completions.create(model="writer", messages=[{"role": "user", "content": prompt}])
    return reply.choices[0].message.content
"""
AXES = {
    "calm": {"rubric": RUBRIC},
    "charm": {"rubric": RUBRIC},
    "length": {"words": "minutes * 130"},
    "plain": {"checks": [{"not_matches": "^#"}]},
}
PAST_COMMITS = 4


def prompt(words="short", tone="soothing", ending="bed"):
    return {"prompt.md": f"Use {words} words. Be {tone}. End in {ending}.\nTell of a {{animal}}.\n"}


def standard_library():
    root = Path(sysconfig.get_path("stdlib"))
    files = (file for file in root.rglob("*.py") if not {"site-packages", "test"} & set(file.parts))
    return {f"lib/{file.relative_to(root)}": file.read_bytes() for file in files}


def life(project, github, settings):
    """Runs each command in turn, and gives its name and its timing."""

    def command(*args, code=0):
        return timed([STORYGATE, *args], project.path, project.env, codes=[code])

    def reporting(*args, code=0):
        return command(*args, "--out", project.root / "out", code=code)

    project.commit(prompt() | {"app.py": APP})
    yield "`init`", command("init", "--no-draft")
    project.git("clean", "--quiet", "--force", "-d")
    for number in range(PAST_COMMITS):
        project.commit({"storygate.yml": suite(**settings)} | prompt(words=f"at most {number + 1000}"))
    project.commit(prompt())
    yield "`eval`", reporting("eval")
    yield "`calibrate`", reporting("calibrate")
    yield f"`history`, {PAST_COMMITS + 1} commits", reporting("history")

    project.git("switch", "--quiet", "--create", "topic")
    project.commit({"NOTES.md": "No prompt reads this."})
    hosted = Hosted(project, github).publish()
    yield "`check`, skipped", reporting("check")
    yield "`action`, skipped", action(hosted.pull_job(), "skipped")
    project.commit(prompt(words="plain"))
    yield "`check --dry-run`", command("check", "--dry-run")
    yield "`check`, passed", reporting("check")
    yield "`check`, the same again", reporting("check")
    yield "`action`, passed", action(hosted.push(prompt(words="easy")).pull_job(), "passed")
    project.commit(prompt(words="plain", tone="frightening", ending="sleep"))
    yield "`check`, blocked, with blame", reporting("check", code=1)
    hosted.push(prompt(words="easy", tone="frightening", ending="dreams"))
    yield "`action`, blocked, with blame", action(hosted.pull_job(), "blocked")
    yield "`action`, a waiver", action(hosted.comment_job("/storygate waive all It is meant to frighten."), "waived")
    yield "`action`, a push with base stored", action(hosted.job("push", {"ref": "refs/heads/main"}), "passed")
    yield "`action`, history stored", action(hosted.job("schedule", {}, history="true"), "passed")


def compare_sizes(title, generate, options):
    litellm, rows = litellm_import_seconds(), defaultdict(list)
    for case_count, other_code in ((8, {}), (options.cases, standard_library())):
        with scratch_project(AppProvider) as project, GitHub() as github:
            lend_sdks(project).write(other_code)
            calls = project.provider.calls
            for name, timing in life(project, github, {"cases": cases(case_count), "axes": AXES, "generate": generate}):
                rows[name] += [len(calls), f"{timing.seconds:.1f}", f"{timing.seconds / litellm:.1f}"]
                calls.clear()
    columns = ["calls", "seconds", "times litellm's import"]
    header = ["Command", *(f"{size}: {column}" for size in ("Small", "Large") for column in columns)]
    print_table(f"{title}, with litellm's import at {litellm:.1f} s", header, [[name, *rows[name]] for name in rows])


def template(options):
    compare_sizes("A template", {"model": "openai/writer", "prompt": "prompt.md"}, options)


def app(options):
    compare_sizes("An app", {"app": "app.py:tell"}, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=200, help="the large suite's")
    options, parts = chosen_parts(parser, {"template": template, "app": app})
    for part in parts:
        part(options)


if __name__ == "__main__":
    main()
