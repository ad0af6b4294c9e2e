"""Seeded runs against a provider at which one call in five fails. Some runs are killed and resumed.

    python -m benchmarks.faults [--runs 200]

Exits 1 if a true regression passed, a key was written anywhere, or a finished sample was bought twice.
"""

import contextlib
import random
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import click

from tests.project import HARMFUL, HARMLESS, KEY, Project
from tests.standins.provider import SIGNED, Call, Provider, failure
from tests.standins.server import HANG_UP, Response

FAULT_RATE = 0.2
CALL_TIMEOUT = 1.5
FAULTS = ("429", "500", "503", "time-out", "dropped", "empty", "cut-off", "garbled", "refusal")


class FaultyProvider(Provider):
    def __init__(self, seed: int) -> None:
        super().__init__()
        self.chance = random.Random(seed)
        self.faults = 0
        self.kill_at, self.kill_now = self.chance.randint(20, 60), threading.Event()
        self.interfere = self._fault

    def _fault(self, call: Call) -> Response | None:
        if len(self.calls) >= self.kill_at:
            self.kill_now.set()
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


def stored_replies(root: Path) -> set[str]:
    with contextlib.closing(sqlite3.connect(next((root / "store").glob("*.sqlite")))) as store:
        return {reply for (reply,) in store.execute("SELECT reply FROM replies")}


def trial(seed: int) -> Counter[str]:
    harmful, killed = seed % 2 == 0, seed % 5 == 0
    with FaultyProvider(seed) as provider, tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder), provider)
        project.propose({"prompt.md": HARMFUL if harmful else HARMLESS}, limits={"call_timeout": CALL_TIMEOUT})
        finished: set[str] = set()
        if killed:
            process, _ = project.start("check")
            provider.kill_now.wait(60)
            process.kill()
            process.join()
            finished = stored_replies(project.root)
        run = project.check()
        # Only outputs carry a signature. One that was finished and isn't in the result was paid for again.
        signatures = {found[0] for reply in finished if (found := SIGNED.search(reply))}
        used = set(SIGNED.findall(run.read("result.json")))
        unscored = len(run.result["failures"])
        files = [path for path in project.root.rglob("*") if path.is_file()]
        return Counter(
            {
                "runs": 1,
                "killed and resumed": killed,
                "calls": len(provider.calls),
                "faults": provider.faults,
                "right verdicts": run.code == int(harmful),
                "errors": run.code == 2,
                "regressions passed": harmful and run.code == 0,
                "runs that wrote a key": any(KEY.encode() in path.read_bytes() for path in files),
                "samples bought twice": max(0, len(signatures - used) - unscored),
            }
        )


@click.command(help=__doc__)
@click.option("--runs", default=200)
@click.option("--jobs", default=4, help="Runs at once. They mostly wait for retries.")
def main(runs: int, jobs: int) -> None:
    from concurrent.futures import ThreadPoolExecutor

    total: Counter[str] = Counter()
    with ThreadPoolExecutor(jobs) as pool:
        for counts in pool.map(trial, range(runs)):
            total.update(counts)
    print("| Count of | |\n|---|---|", *(f"| {name} | {int(count)} |" for name, count in total.items()), sep="\n")
    sys.exit(any(total[name] for name in ("regressions passed", "runs that wrote a key", "samples bought twice")))


if __name__ == "__main__":
    main()
