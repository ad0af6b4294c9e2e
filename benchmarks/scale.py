"""What storygate itself costs, against a loopback model that answers at once.

    scripts/install-sdks && npm ci --prefix tests
    python -m benchmarks.scale [inputs] [unrelated] [repeat] [cases] [files]

inputs     A long diff, many cases with a long prompt, and too many cases, each at two sizes.
unrelated  A pull request that touches no prompt, beside the time that `import litellm` takes.
repeat     A second run of one pull request, which the store answers without litellm.
cases      100 and 1,000 cases of 1,300 words, with 9 judged axes, length and variety.
files      The same pull requests in a small repository and in one of 50,000 files.

A time is the whole process's, start to exit. Short runs give the median of several, after one that warms the caches.
"""

import argparse
import itertools
import json
import random
import re
import subprocess
from statistics import median

from benchmarks.generators import GENERATORS
from benchmarks.stopwatch import (
    AXES,
    STORYGATE,
    action,
    cases,
    chosen_parts,
    litellm_import_seconds,
    print_table,
    scratch_project,
    storygate,
    timed,
)
from tests.hosted import Hosted
from tests.project import CALM, HARMLESS
from tests.standins.app_provider import AppProvider
from tests.standins.github import GitHub


def propose_unrelated(project, generator):
    """Returns the edit that would make the pull request a related one."""
    GENERATORS[generator].propose(project, {"NOTES.md": "No prompt reads this."}, cases=cases(8), axes=AXES)
    return GENERATORS[generator].edit()


def typical(run, times):
    run()
    return median(run().seconds for _ in range(times))


def skipped_check(project, times):
    return typical(lambda: storygate(project, "check", verdicts=["skipped"])[0], times)


def skipped_action(project, times):
    """Each run has a new depth-1 clone, so it also fetches base. GitHub is a loopback stand-in."""
    with GitHub() as github:
        hosted = Hosted(project, github).publish()
        return typical(lambda: action(hosted.pull_job(), "skipped"), times)


def unrelated(options):
    litellm = litellm_import_seconds()
    times = {"`import litellm`": litellm}
    for generator in GENERATORS:
        with scratch_project(AppProvider) as project:
            propose_unrelated(project, generator)
            times[f"`check`, {generator}"] = skipped_check(project, options.times)
            times[f"`action`, {generator}"] = skipped_action(project, options.times)
    rows = [[name, f"{seconds:.2f}", f"{seconds / litellm:.2f}"] for name, seconds in times.items()]
    print_table("An unrelated pull request", ["Run", "Seconds", "Times litellm's import"], rows)


def repeat(options):
    rows = []
    with scratch_project() as project:
        project.commit(propose_unrelated(project, "template"))
        for name in ("first", "repeat"):
            project.provider.calls.clear()
            timing, _ = storygate(project, "check", verdicts=["passed"], env={"PYTHONPROFILEIMPORTTIME": "1"})
            imported = re.search(r"^import time:.*\| +litellm\b", timing.log, re.MULTILINE)
            rows.append([name, f"{timing.seconds:.2f}", len(project.provider.calls), "yes" if imported else "no"])
    print_table("A repeat run", ["Run", "Seconds", "Calls", "Imports litellm"], rows)


def many_cases(options):
    rng = random.Random(0)
    vocabulary = ["".join(parts) for parts in itertools.product("bdfglmnprst", "aeiou", "lmnrst", ["", "y", "ing"])]
    reports = ("comment.md", "report.html", "report.md", "result.json")
    rows = []
    for count in (options.cases // 10, options.cases):
        with scratch_project() as project:
            provider = project.provider
            provider.write = lambda prompt: " ".join(rng.choices(vocabulary, k=1300))
            project.propose({"prompt.md": HARMLESS}, cases=cases(count), axes=AXES)
            timing, _ = storygate(project, "check", verdicts=["passed"])
            calls = len(provider.calls)
            variety = max(len(call.prompt) for call in provider.made("variety"))
            sizes = [variety, *((project.root / "out" / name).stat().st_size for name in reports)]
            effort = [f"{timing.seconds:.1f}", f"{timing.cpu_seconds / calls * 1000:.1f}", round(timing.peak_megabytes)]
            rows.append([f"{count:,}", f"{calls:,}", *effort, *(f"{size / 1000:,.0f}" for size in sizes)])
    sized = [f"{name}, kB" for name in ("Variety prompt", *reports)]
    print_table("Many cases", ["Cases", "Calls", "Seconds", "CPU ms a call", "Peak MB", *sized], rows)


def commit_modules(project, count):
    """Straight into a pack, as a clone has them."""
    stream = ["commit refs/heads/main\ncommitter storygate benchmarks <benchmarks@example.com> 0 +0000\ndata 0\n"]
    for n in range(count):
        text = f"NUMBER = {n}\n" * 50
        stream.append(f"M 644 inline src/part{n // 100}/module{n}.py\ndata {len(text)}\n{text}")
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(stream), text=True, cwd=project.path, check=True)
    project.git("reset", "--quiet", "--hard")


def many_files(options):
    rows = []
    for generator in ("template", "Python app"):
        times = []
        for files in (10, options.files):
            with scratch_project(AppProvider) as project:
                commit_modules(project, files)
                edit = propose_unrelated(project, generator)
                skipped = skipped_check(project, 1)
                project.commit(edit)
                times.append([skipped, storygate(project, "check", verdicts=["passed"])[0].seconds])
        for edit, small, large in zip(("unrelated", "prompt edited"), *times, strict=True):
            rows.append([f"{generator}, {edit}", f"{small:.2f}", f"{large:.2f}", f"{large - small:.2f}"])
    header = ["Pull request", "Small repository, seconds", f"{options.files:,} files, seconds", "Added"]
    print_table("Many files", header, rows)


def long_diff(project, size):
    rng = random.Random(0)
    examples = [{"input": f"q {n}", "label": rng.choice("ABC"), "topic": rng.randrange(60)} for n in range(4000 * size)]
    before = json.dumps(examples, indent=1) + CALM
    project.propose({"prompt.md": before.lower()}, {"prompt.md": before})
    return f"`--dry-run` on a prompt of {len(before) // 1000:,} kB, edited throughout", ["--dry-run"], 0


def long_skip(project, size):
    prompt = "".join(f"Rule {n}: be kind, answer in plain words, and never guess.\n" for n in range(1700)) + CALM
    table = "id,animal\n" + "".join(f"c{n},fox {n}\n" for n in range(1000 * size))
    project.propose({"NOTES.md": "No prompt reads this."}, {"prompt.md": prompt, "c.csv": table}, cases="c.csv")
    return f"A skip of {1000 * size:,} cases with a prompt of 100 kB", [], 0


def refusal(project, size):
    listed = "".join(f"- id: c{n}\n  animal: fox {n}\n" for n in range(14_000 * size))
    project.propose({"c.yml": listed}, cases="c.yml")
    return f"Refusing {14_000 * size:,} cases in YAML", [], 2


def large_inputs(options):
    rows = []
    for make, size in itertools.product((long_diff, long_skip, refusal), (1, 10)):
        with scratch_project() as project:
            name, args, code = make(project, size)
            timing = timed([STORYGATE, "check", *args], project.path, project.env, codes=[code])
            rows.append([name, f"{timing.seconds:.1f}", round(timing.peak_megabytes)])
    print_table("Large inputs", ["Run", "Seconds", "Peak MB"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--times", type=int, default=5, help="runs for each median, in `unrelated`")
    parser.add_argument("--cases", type=int, default=1000, help="the larger suite, in `cases`")
    parser.add_argument("--files", type=int, default=50_000, help="the larger repository, in `files`")
    # Large inputs come first: a child's peak memory is never under what this process holds at the time.
    every = {"inputs": large_inputs, "unrelated": unrelated, "repeat": repeat, "cases": many_cases, "files": many_files}
    options, parts = chosen_parts(parser, every)
    for part in parts:
        part(options)


if __name__ == "__main__":
    main()
