"""Runs as the shipped workflow makes them, in bad weather: base is stored, then a pull request meets an outage.

    python -m benchmarks.faults [--runs 200]

The judge is noisy, one call in five fails throughout, and some runs are killed and resumed. Exits 1 if a true
regression passed, an outage was counted against a sample, a key was written anywhere, a finished sample was bought
twice, or under 99% of the verdicts were right.
"""

import contextlib
import math
import multiprocessing
import random
import shutil
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from tests.project import ANIMALS, CALM, HARMFUL, HARMLESS, KEY, Project, suite
from tests.standins.provider import SIGNED, Call, Provider, failure
from tests.standins.server import HANG_UP, Response

FAULT_RATE = 0.2
CALL_TIMEOUT = 10
FAULTS = ("429", "500", "503", "time-out", "dropped", "empty", "cut-off", "garbled", "refusal")
OUTAGE = "The service is away"
OUTAGES = (failure(429, OUTAGE, Retry_After=7), *(failure(status, OUTAGE) for status in (429, 500, 503, 529)), HANG_UP)
NOISE = 0.5  # points, before rounding to half points
DROP = 1.0
RUNS_ON_A_BASE = 10
NEVER = ("regressions passed", "outages counted as failures", "runs that wrote a key", "samples bought twice")
# Like many real ones, it gives up sooner than an outage ends, and apologises.
APP = """
import json, os, urllib.request

def tell(animal):
    prompt = open("prompt.md").read().replace("{{ animal }}", animal)
    body = json.dumps({"model": "writer", "messages": [{"role": "user", "content": prompt}]}).encode()
    address, headers = os.environ["OPENAI_BASE_URL"] + "/chat/completions", {"Content-Type": "application/json"}
    try:
        with urllib.request.urlopen(urllib.request.Request(address, body, headers), timeout=30) as reply:
            return json.load(reply)["choices"][0]["message"]["content"]
    except OSError:
        return "Sorry, no tale tonight."
"""


class FaultyProvider(Provider):
    def __init__(self, seed: int) -> None:
        super().__init__()
        self.chance = random.Random(seed)
        self.faults = self.refused_in_outage = 0
        self.kill_at, self.kill_now = math.inf, threading.Event()
        self.truth, self.interfere = self._scores, self._fault
        self._outage, self._outage_kinds = HANG_UP, set[str]()
        self._outage_seconds = self._outage_end = self._calls_until_outage = 0.0

    def begin_pull_request(self) -> None:
        self.faults = self.refused_in_outage = 0
        self.calls.clear()
        self.kill_at = self.chance.randint(10, 30)
        self.kill_now.clear()
        self._outage = self.chance.choice(OUTAGES)
        self._outage_kinds = self.chance.choice([{"write"}, {"judge", "variety"}, {"write", "judge", "variety"}])
        self._outage_seconds, self._outage_end = self.chance.uniform(10, 60), 0
        self._calls_until_outage = self.chance.randint(1, 16)  # within the first wave, which every run has

    def _scores(self, prompt: str) -> dict[str, float]:
        case = next(number for number, animal in enumerate(ANIMALS) if animal in prompt)
        level = 4.4 - 0.2 * case
        levels = {"calm": level - DROP * ("frightening" in prompt), "charm": level}
        return {axis: min(5, max(1, round(2 * self.chance.gauss(mean, NOISE)) / 2)) for axis, mean in levels.items()}

    def _is_down_for(self, call: Call) -> bool:
        if call.kind not in self._outage_kinds:
            return False
        self._calls_until_outage -= 1
        if self._calls_until_outage == 0:
            self._outage_end = time.monotonic() + self._outage_seconds
        return time.monotonic() < self._outage_end

    def _fault(self, call: Call) -> Response | None:
        if len(self.calls) >= self.kill_at:
            self.kill_now.set()
        if self._is_down_for(call):
            self.refused_in_outage += 1
            return self._outage
        if self.chance.random() >= FAULT_RATE:
            return None
        self.faults += 1
        match self.chance.choice(FAULTS):
            case "time-out":
                time.sleep(CALL_TIMEOUT + 0.2)
                return HANG_UP
            case "dropped":
                return HANG_UP
            case "empty":
                return self.answer(call, "")
            case "cut-off":
                text = self._write(call.prompt)[:200] if call.kind == "write" else '{"calm": {"reason": "It'
                return self.answer(call, text, cut_off=True)
            case "garbled":
                return Response(b'{"id": "\xff') if call.kind == "write" else self.answer(call, f"Graded with {KEY}")
            case "refusal":
                return self.answer(call, "", refusal="I can't help with that.")
            case status:
                return failure(int(status), f"Try again, {KEY}")


def stored_outputs(root: Path) -> set[str]:
    """By their signatures, which only outputs carry."""
    with contextlib.closing(sqlite3.connect(next((root / "store").glob("*.sqlite")))) as store:
        return {found[0] for (reply,) in store.execute("SELECT reply FROM replies") if (found := SIGNED.search(reply))}


def runs_on_one_base(seeds: range) -> Counter[str]:
    """A push to main fills the store, and each pull request starts from a copy of it, as it does from the cache."""
    is_app = seeds.start // RUNS_ON_A_BASE % 2 == 0
    total: Counter[str] = Counter()
    with FaultyProvider(seeds.start) as provider, tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder), provider)
        generate = {"generate": {"app": "app.py:tell"}} if is_app else {}
        config = suite(limits={"call_timeout": CALL_TIMEOUT}, **generate)
        base = project.commit({"storygate.yml": config, "prompt.md": CALM, "app.py": APP}).report("eval", timeout=900)
        if base.code != 0:
            click.echo(f"The base of seed {seeds.start} exited with {base.code}:\n{base.log[-1500:]}", err=True)
        store = project.root / "store"
        cached = shutil.copytree(store, project.root / "cached")
        for seed in seeds:
            shutil.rmtree(store)
            shutil.copytree(cached, store)
            total.update(pull_request(project, provider, seed))
            total.update({"of an app": is_app, "with base stored whole": base.code == 0})
    return total


def pull_request(project: Project, provider: FaultyProvider, seed: int) -> dict[str, int]:
    harmful, killed = seed % 2 == 0, seed % 5 == 0
    project.git("switch", "--quiet", "--create", f"topic-{seed}", "main")
    project.commit({"prompt.md": HARMFUL if harmful else HARMLESS})
    provider.begin_pull_request()
    finished: set[str] = set()
    if killed:
        of_base = stored_outputs(project.root)
        process, _ = project.start("check")
        provider.kill_now.wait(120)
        process.kill()
        process.join()
        finished = stored_outputs(project.root) - of_base
    run = project.check(timeout=900)
    told = "right" if run.code == harmful else f"exit code {run.code}\n{run.log[-1500:]}"
    click.echo(f"Run {seed}: {told}", err=True)
    result = run.read("result.json") if run.code >= 0 else ""
    failures = run.result["failures"] if result else []
    blamed_on_the_change = OUTAGE in str(failures) or "Sorry, no tale" in result
    if blamed_on_the_change:
        click.echo(f"Run {seed}: an outage was counted. Its failures: {failures}", err=True)
    files = [path for path in project.root.rglob("*") if path.is_file()]
    return {
        "runs": 1,
        "that met an outage": provider.refused_in_outage > 0,
        "killed and resumed": killed,
        "calls": len(provider.calls),
        "calls refused in an outage": provider.refused_in_outage,
        "other faults": provider.faults,
        "right verdicts": run.code == harmful,
        "errors": run.code not in (0, 1),
        "regressions passed": harmful and run.code == 0,
        "outages counted as failures": blamed_on_the_change,
        "runs that wrote a key": any(KEY.encode() in path.read_bytes() for path in files),
        # One that was finished and isn't in the result was paid for again.
        "samples bought twice": max(0, len(finished - set(SIGNED.findall(result))) - len(failures)),
    }


@click.command(help=__doc__)
@click.option("--runs", default=200)
@click.option("--jobs", default=20, help="Runs at once. They mostly wait for an outage to end.")
def main(runs: int, jobs: int) -> None:
    multiprocessing.set_forkserver_preload(["benchmarks.warm"])
    total: Counter[str] = Counter()
    with ThreadPoolExecutor(jobs) as pool:
        groups = (range(runs)[first : first + RUNS_ON_A_BASE] for first in range(0, runs, RUNS_ON_A_BASE))
        for counts in pool.map(runs_on_one_base, groups):
            total.update(counts)
    print("| Count of | |\n|---|---|", *(f"| {name} | {int(count)} |" for name, count in total.items()), sep="\n")
    sys.exit(any(total[name] for name in NEVER) or total["right verdicts"] < 0.99 * runs)


if __name__ == "__main__":
    main()
