"""What a job waits for, install included, beside an earlier commit of storygate in the same run.

    python -m benchmarks.actions [host] [image] [--against REF]

host   The host action's steps, as its action.yml gives them, on a job with no package cache and no bytecode.
       The model answers at once and GitHub is a loopback stand-in. The packages come from the real index.
image  The Dockerfile's build with no layer cache, on bases that are already pulled, and then one step in the image.

The two commits take turns, and each figure is the median of `--repeats`. Processor time is given too, since other work
on the machine disturbs it less. With Docker it leaves out the daemon's, so it means nothing there.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import yaml

from benchmarks.stopwatch import chosen_parts, print_table, scratch_project, timed
from tests.hosted import Hosted
from tests.project import HARMFUL, HARMLESS
from tests.standins.containers import Image, add_engine_options
from tests.standins.github import GitHub

ROOT = Path(__file__).resolve().parents[1]
FIRST_RELEASE = "91717d5"


def unrelated(hosted):
    return hosted.propose({"README.md": "Hello"}).pull_job(), "skipped"


def prompt_edit(hosted):
    return hosted.propose({"prompt.md": HARMLESS}).pull_job(), "passed"


def waiver(hosted):
    hosted.propose({"prompt.md": HARMFUL}, gate={"samples": 1}).gate().is_("blocked")
    return hosted.comment_job("/storygate waive all It is meant to frighten."), "waived"


EVENTS = {"An unrelated pull request": unrelated, "A prompt edit": prompt_edit, "A waiver": waiver}


@contextlib.contextmanager
def exported(ref):
    """A commit's files, as the runner downloads an action."""
    with tempfile.TemporaryDirectory(prefix="storygate-action-") as folder:
        archive = subprocess.check_output(["git", "archive", ref], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder)


@contextlib.contextmanager
def job_for(event):
    """The job of an event. It must reach that event's verdict, so a failure is never a fast result."""
    with scratch_project() as project, GitHub() as github:
        job, verdict = event(Hosted(project, github))
        yield job
        if f"verdict={verdict}\n" not in (job.temp / "outputs").read_text():
            sys.exit(f"The job did not end as {verdict}:\n{(job.temp / 'summary').read_text()}")


def time_host_action(ref, event, python):
    with exported(ref) as action, job_for(event) as job:
        steps = yaml.safe_load((action / "host/action.yml").read_text())["runs"]["steps"]
        cold = {"RUNNER_TEMP": job.temp, "XDG_CACHE_HOME": job.temp / "cache", "PYTHON": python}
        variables = job.project.env | job.env | cold | {"GITHUB_ACTION_PATH": action / "host"}
        env = {name: value for name, value in os.environ.items() if name.startswith("PIP_")}
        env |= {name: str(value) for name, value in variables.items()}
        return [timed(["bash", "-e", "-c", step["run"]], job.workspace, env) for step in steps]


def time_container_action(image, event):
    with job_for(event) as job, image.step_command(job) as command:
        return timed(command, job.workspace, os.environ)


def times(name, *timings):
    return {
        f"{name}, s": sum(timing.seconds for timing in timings),
        f"{name}, processor s": sum(timing.cpu_seconds for timing in timings),
    }


def compare(title, options, measure):
    """`measure` gives a commit's figures by name."""
    figures = defaultdict(lambda: defaultdict(list))
    for _ in range(options.repeats):
        for ref in (options.against, "HEAD"):
            for name, value in measure(ref).items():
                figures[name][ref].append(value)
    rows = []
    for name, by_ref in figures.items():
        before, now = median(by_ref[options.against]), median(by_ref["HEAD"])
        rows.append([name, f"{before:.1f}", f"{now:.1f}", f"{now / before:.2f}"])
    print_table(title, ["", options.against, "HEAD", "Ratio"], rows)


def host(options):
    def measure(ref):
        figures = {}
        for name, event in EVENTS.items():
            figures |= times(name, *time_host_action(ref, event, options.python))
        return figures

    compare("The host action, install included", options, measure)


def image(options):
    def measure(ref):
        built = Image(options.engine, "localhost/storygate-benchmark")
        with exported(ref) as source:
            command = built.build_command(source, python_image=options.python_image, node_image=options.node_image)
            figures = times("The build", timed(command, source, os.environ))
        figures["Unpacked, MB"] = built.megabytes()
        for name, event in EVENTS.items():
            figures |= times(name, time_container_action(built, event))
        built.remove()
        return figures

    compare("The container action", options, measure)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--against", default=FIRST_RELEASE, help="the commit to compare HEAD with")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--python", default=Path(sys.base_prefix, "bin/python3"), help="the host action's input")
    add_engine_options(parser)
    options, parts = chosen_parts(parser, {"host": host, "image": image})
    for part in parts:
        part(options)


if __name__ == "__main__":
    main()
