"""What the timing benchmarks share: a story suite in a scratch repository, timed processes and Markdown tables."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from tests.project import ANIMALS, Project
from tests.sdks import link_sdks
from tests.standins.provider import Provider

STORYGATE = Path(sys.executable).with_name("storygate")
RUBRIC = "1 is careless and forgettable, 3 is competent but ordinary, 5 is the best that a child could be read."
JUDGED = [f"axis_{n}" for n in range(1, 10)]
AXES = {axis: {"rubric": RUBRIC} for axis in JUDGED} | {"length": {"words": "minutes * 130"}}
STORY = " ".join(["The small lamp hummed while the tide went quietly out."] * 130)  # 1,300 words


def cases(count):
    return [{"id": f"case-{n}", "animal": f"{ANIMALS[n % 8]} called number {n}", "minutes": 10} for n in range(count)]


@contextlib.contextmanager
def scratch_project(stand_in=Provider):
    with stand_in() as provider, tempfile.TemporaryDirectory(prefix="storygate-benchmark-") as root:
        provider.write = lambda prompt: STORY
        yield Project(Path(root), provider)


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float  # of the process and the children that it waited for
    peak_megabytes: float  # of the largest of them
    log: str


def timed(command, cwd, env, codes=(0,)):
    """Run a process to its end. An unexpected exit code ends the benchmark, so a failure is never a fast result."""
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        timing = Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, log.read())
    if process.returncode not in codes:
        sys.exit(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{timing.log[-4000:]}")
    return timing


def storygate(project, *args, verdicts, env=None):
    """The timing and the result of the real command, which must reach one of `verdicts`."""
    out = project.root / "out"
    timing = timed([STORYGATE, *args, "--out", out], project.path, project.env | (env or {}), codes=(0, 1))
    result = json.loads((out / "result.json").read_text())
    if result["verdict"] not in verdicts:
        sys.exit(f"storygate {args[0]} gave {result['verdict']}, not {' or '.join(verdicts)}:\n{timing.log[-4000:]}")
    return timing, result


def action(job, verdict):
    """The timing of `storygate action` in a job, which must reach that verdict."""
    if (job.project.path / "node_modules").exists():  # as the workflow's install step would
        link_sdks(job.workspace)
    variables = job.project.env | {name: str(value) for name, value in job.env.items()}
    timing = timed([STORYGATE, "action"], job.workspace, variables, codes=(0, 1))
    if f"verdict={verdict}\n" not in (job.temp / "outputs").read_text():
        sys.exit(f"storygate action did not end as {verdict}:\n{timing.log[-4000:]}")
    return timing


def litellm_import_seconds():
    """A yardstick for the machine. The statement alone: a whole process would add the interpreter's slow exit."""
    switches = {"LITELLM_OFFLINE_MODE": "true", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MODE": "PRODUCTION"}
    script = "import time; start = time.perf_counter(); import litellm; print(time.perf_counter() - start)"
    return median(float(timed([sys.executable, "-c", script], None, switches).log) for _ in range(3))


def print_table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print(f"### {title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), "", sep="\n", flush=True)


def chosen_parts(parser, parts):
    """Parse the command line, whose plain arguments name the parts to run."""
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part is named {', '.join(sorted(unknown))}")
    return options, [parts[name] for name in options.parts or parts]
