"""storygate beside promptfoo, Inspect and pydantic-evals, on one job against a loopback model.

    benchmarks/install-peers && scripts/install-sdks && npm ci --prefix tests
    python -m benchmarks.speed [one] [noisy]

The job: 8 cases on two sides, 9 judged axes, length and variety. The model takes 10 s to write and 4 s to judge,
so no tool can finish in under 14 s, "the models' own time". A time is the whole process's, start to exit.

one    Every tool at one sample a case, in turns. storygate runs once for each way to generate.
noisy  A judge whose scores wobble. storygate runs with its defaults, on several seeds that start a few seconds
       apart. While those wait for the model, the peers run one by one, at the fixed repeats that give the same
       error rates (docs/deciding.md has the rates). A peer's cost is the same whatever the edit.

The peers are tuned: one judge call for all axes, 128 requests at once. They are handed both sides' prompts, while
storygate gets them from git. They judge variety once the set is complete, since that is when they offer it to user
code, so 4 s of their overhead is that call; storygate makes it while the outputs are being judged.
"""

import argparse
import json
import math
import os
import random
import re
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean, median

from benchmarks.generators import GENERATORS
from benchmarks.stopwatch import (
    AXES,
    JUDGED,
    RUBRIC,
    cases,
    chosen_parts,
    print_table,
    scratch_project,
    storygate,
    timed,
)
from tests.project import CALM, HARMFUL, HARMLESS
from tests.standins.app_provider import AppProvider

CASES = cases(8)
SCRIPTS = Path(__file__).resolve().parent / "peers"
PEERS = {
    "promptfoo": lambda at: [at / "node/bin/node", SCRIPTS / "with_promptfoo.mjs", at / "promptfoo"],
    "Inspect": lambda at: [at / "inspect/bin/python", SCRIPTS / "with_inspect.py"],
    "pydantic-evals": lambda at: [at / "pydantic-evals/bin/python", SCRIPTS / "with_pydantic_evals.py"],
}
CONCURRENCY = 128
SETTINGS = {f"PROMPTFOO_DISABLE_{what}": "1" for what in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")}
SETTINGS |= {"PROMPTFOO_FETCH_CONNECTIONS": str(CONCURRENCY), "INSPECT_DISPLAY": "none", "DO_NOT_TRACK": "1"}


def delays(options):
    return {"write": options.write, "judge": options.judge, "variety": options.judge}


def noisy_judge(seed):
    """Whole scores. Four axes wobble by 0.5 around each case's level; a harmful edit costs the first 0.6."""
    rng = random.Random(seed)

    def truth(prompt):
        level = 2.6 + 1.6 * int(re.search(r"number (\d+)", prompt)[1]) / 7
        scores = {axis: min(5, max(1, round(rng.gauss(level, 0.5)))) for axis in JUDGED[:4]}
        if "frightening" in prompt and rng.random() < 0.6:
            scores[JUDGED[0]] = max(1, scores[JUDGED[0]] - 1)
        return dict.fromkeys(JUDGED, 5) | scores

    return truth


def run_storygate(options, generator, head=None, seed=None, base_stored=False, **settings):
    """Seconds, calls and verdict for one pull request. `head` is the generator's new text."""
    with scratch_project(AppProvider) as project:
        provider = project.provider
        if seed is not None:
            provider.truth = noisy_judge(seed)
        generator.propose(project, {}, cases=CASES, axes=AXES, **settings)
        if base_stored:
            storygate(project, "eval", verdicts=["passed"])
            provider.calls.clear()
        project.commit({generator.file: head} if head else generator.edit())
        provider.delays = delays(options)
        timing, result = storygate(project, "check", verdicts=["passed", "blocked"])
        return timing.seconds, len(provider.calls), result["verdict"]


def peer_job(repeats):
    prompts = {"base": CALM, "head": HARMLESS}
    shape = {axis: {"reason": "why", "score": 3} for axis in JUDGED}
    rubrics = "\n".join(f"{axis}: {RUBRIC}" for axis in JUDGED)
    return {
        "cases": [
            case | {side: prompt.replace("{{ animal }}", case["animal"]) for side, prompt in prompts.items()}
            for case in CASES
        ],
        "judge": f"Grade the story below.\n{rubrics}\nReply as {json.dumps(shape)}",
        "variety": 'How varied are these openings, from 1 to 5? Reply as {"variety_score": 3}',
        "repeats": repeats,
        "concurrency": CONCURRENCY,
    }


def run_peer(options, name, repeats):
    """Seconds and calls for one pull request."""
    command = PEERS[name](options.peers)
    with scratch_project() as project:
        provider = project.provider
        (project.path / "job.json").write_text(json.dumps(peer_job(repeats)))
        # promptfoo reports even that its telemetry is off. As a proxy, the loopback server refuses everything.
        closed = {"HTTPS_PROXY": provider.url, "NO_PROXY": "127.0.0.1", "HOME": str(project.root)}
        provider.delays = delays(options)
        written = []
        provider.interfere = lambda call: written.append(time.monotonic()) if call.kind == "write" else None
        timing = timed(command, project.path, project.env | SETTINGS | closed)
        if len(written) <= CONCURRENCY and max(written) - min(written) >= options.write:
            print(f"{name} did not write all its outputs at once, so its time is not its best.", file=sys.stderr)
        found = json.loads((project.path / "scores.json").read_text())
        for side in ("base", "head"):
            whole = [scores for scores in found["scores"][side] if set(AXES) <= set(scores)]
            if len(whole) != len(CASES) * repeats or not found["variety"][side]:
                sys.exit(f"{name} did not finish the job for {side}:\n{timing.log[-4000:]}")
        return timing.seconds, len(provider.calls)


def one(options):
    floor = options.write + options.judge
    runs = defaultdict(list)
    for _ in range(options.times):
        for name, generator in GENERATORS.items():
            runs[f"storygate, {name}"].append(run_storygate(options, generator, gate={"samples": 1})[:2])
        for name in options.against:
            runs[name].append(run_peer(options, name, 1))
    overheads = {name: median(seconds for seconds, _ in tries) - floor for name, tries in runs.items()}
    best = min((overheads[name] for name in options.against), default=math.nan)
    rows = [
        [name, f"{floor + overhead:.1f}", f"{overhead:.1f}", f"{overhead / best:.2f}", runs[name][0][1]]
        for name, overhead in overheads.items()
    ]
    print_table("One sample a case", ["Tool", "Seconds", "Overhead, seconds", "Times the best peer's", "Calls"], rows)


def noisy(options):
    floor = options.write + options.judge
    scenarios = {
        "harmless edit, base stored": (HARMLESS, True, "passed"),
        "harmless edit": (HARMLESS, False, "passed"),
        "harmful edit": (HARMFUL, False, "blocked"),
    }
    trials = {name: [] for name in scenarios}
    with ThreadPoolExecutor(len(scenarios) * options.seeds) as pool:
        for name, (head, base_stored, _) in scenarios.items():
            for seed in range(options.seeds):
                trials[name].append(
                    pool.submit(run_storygate, options, GENERATORS["template"], head, seed, base_stored)
                )
                time.sleep(options.judge)  # so that their start-ups don't compete
        peers = {name: run_peer(options, name, options.repeats) for name in options.against}
    rows = []
    for name, futures in trials.items():
        times, calls, verdicts = zip(*(future.result() for future in futures), strict=True)
        seconds = f"{mean(times):.1f} ({min(times):.0f} to {max(times):.0f})"
        right = f"{verdicts.count(scenarios[name][2])} of {len(verdicts)}"
        rows.append([f"storygate, {name}", seconds, f"{mean(times) / floor:.2f}", f"{mean(calls):.0f}", right])
    for name, (seconds, calls) in peers.items():
        rows.append([f"{name}, {options.repeats} repeats", f"{seconds:.1f}", f"{seconds / floor:.2f}", calls, ""])
    print_table("A noisy judge", ["Tool", "Seconds", "Times the models' own time", "Calls", "Right verdicts"], rows)


def main():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", type=Path, default=cache / "storygate-peers", help="install-peers' folder")
    parser.add_argument("--against", nargs="*", choices=PEERS, default=list(PEERS), help="which peers run")
    parser.add_argument("--times", type=int, default=3, help="runs for each median, in `one`")
    parser.add_argument("--repeats", type=int, default=8, help="the peers' samples a case, in `noisy`")
    parser.add_argument("--seeds", type=int, default=3, help="storygate's runs for each edit, in `noisy`")
    parser.add_argument("--write", type=float, default=10, help="seconds to write an output")
    parser.add_argument("--judge", type=float, default=4, help="seconds to judge")
    options, parts = chosen_parts(parser, {"one": one, "noisy": noisy})
    options.peers = options.peers.resolve()
    if missing := [name for name in options.against if not PEERS[name](options.peers)[0].exists()]:
        parser.error(f"{missing[0]} is not in {options.peers}. Run benchmarks/install-peers first")
    for part in parts:
        part(options)


if __name__ == "__main__":
    main()
