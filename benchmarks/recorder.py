"""What it costs to gate an unchanged app, on real SDKs against a loopback model. It runs on Linux.

    scripts/install-sdks && npm ci --prefix tests
    python -m benchmarks.recorder [call] [stream] [memory]

call    The time that the recorder adds to a call. One app calls directly and through the recorder in turn, and every
        recorded call is new, so it is keyed, forwarded, priced and stored on disk.
stream  The same for each chunk of a stream whose chunks are sent 20 ms apart.
memory  200 cases on two sides, with a model that takes 2 s to write. The figure is the peak of the proportional set
        size of storygate and all its descendants together, which counts once the pages that forks share.
"""

import argparse
import asyncio
import contextlib
import json
import os
import re
import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median, quantiles
from unittest import mock

from benchmarks.generators import GENERATORS
from benchmarks.stopwatch import AXES, STORY, cases, chosen_parts, print_table, scratch_project, storygate
from storygate.gateway.caller import Caller
from storygate.gateway.gateway import Gateway
from storygate.gateway.recorder.recorder import Recorder
from storygate.gateway.recording import Recording
from storygate.gateway.store import Store
from storygate.suite.config import Generate, Limits
from tests.sdks import PYTHON
from tests.standins.app_provider import AppProvider
from tests.standins.formats import Turn

TIMED_CALLS = Path(__file__).with_name("timed_calls.py")


async def paired_seconds(project, pairs, size):
    """The app's times, direct and recorded, and the recorder's CPU time for all of them."""
    began = time.thread_time()
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, project.env):
        gateway = Gateway(Caller(Limits(max_cost=1000)), lambda: Store(Path(folder)))
        recorder = Recorder(Generate(app="app.py:tell"), untrusted=False)
        with recorder.admit(Recording(gateway, case="timed", number=0, mode="buy")) as ticket:
            app = await asyncio.create_subprocess_exec(
                *(PYTHON, TIMED_CALLS, project.env["OPENAI_BASE_URL"], str(pairs), str(size)),
                env=recorder.environment(ticket, with_listed_keys=False),
                stdout=asyncio.subprocess.PIPE,
            )
            printed, _ = await app.communicate()
        await recorder.close()
        await gateway.close()
    if app.returncode or gateway.spend().calls != pairs + 1:
        sys.exit("The app's calls did not all go through.")
    return json.loads(printed) | {"cpu": time.thread_time() - began}


def print_added(title, first_column, timings):
    rows = []
    for name, seconds in timings.items():
        added = [recorded - direct for direct, recorded in zip(seconds["direct"], seconds["recorded"], strict=True)]
        figures = [median(seconds["direct"]), median(seconds["recorded"]), median(added), quantiles(added, n=20)[-1]]
        figures.append(seconds["cpu"] / len(added))
        rows.append([name, len(added), *(f"{1000 * figure:.1f}" for figure in figures)])
    header = [first_column, "Pairs", "Direct", "Recorded", "Added, median", "95th percentile", "The recorder's CPU"]
    print_table(f"{title}, in milliseconds", header, rows)


def call():
    with scratch_project(AppProvider) as project:
        project.provider.act = lambda call: Turn(STORY)
        asyncio.run(paired_seconds(project, 1, 2_000))  # loads the recorder's libraries and the prices
        sizes = {"2 kB": (200, 2_000), "50 kB": (200, 50_000), "1 MB": (40, 1_000_000)}
        timings = {name: asyncio.run(paired_seconds(project, *size)) for name, size in sizes.items()}
    print_added("A call whose reply has 1,300 words", "Prompt", timings)


def stream():
    def stamped(frames):
        for frame in frames:
            time.sleep(0.02)
            yield re.sub(rb"chatcmpl_\w+", b"%f" % time.time(), frame)

    with scratch_project(AppProvider) as project:
        project.provider.act, project.provider.deliver = lambda call: Turn(STORY[:300]), stamped
        timings = {"Sent to read": asyncio.run(paired_seconds(project, 5, "stream"))}
    print_added("A stream", "Each chunk", timings)


def descendants(pid):
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in listing.read_text().split():
            yield child
            yield from descendants(child)


def megabytes(pid):
    with contextlib.suppress(OSError, TypeError):  # it has just ended
        return int(re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)[1]) / 1024
    return 0


@contextlib.contextmanager
def memory_readings():
    """The megabytes of all this process's descendants, five times a second."""
    readings, done = [], threading.Event()

    def read():
        while not done.wait(0.2):
            with contextlib.suppress(OSError):
                readings.append(sum(map(megabytes, descendants(os.getpid()))))

    threading.Thread(target=read, daemon=True).start()
    yield readings
    done.set()


def memory():
    rows = []
    for name in ("Python app", "Node app"):
        with scratch_project(AppProvider) as project, memory_readings() as readings:
            app = GENERATORS[name]
            app.propose(project, app.edit(), cases=cases(200), axes=AXES, gate={"samples": 1})
            project.provider.delays = {"write": 2}
            timing, _ = storygate(project, "check", verdicts=["passed"])
            rows.append([name, f"{max(readings):.0f}", f"{timing.seconds:.0f}", len(project.provider.calls)])
    print_table("200 cases", ["App", "Peak MB", "Seconds", "Calls"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    _, parts = chosen_parts(parser, {"call": call, "stream": stream, "memory": memory})
    for part in parts:
        part()
        print(f"Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores\n", flush=True)


if __name__ == "__main__":
    main()
