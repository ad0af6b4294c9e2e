"""How a run differs from the default."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from storygate.errors import StorygateError
from storygate.result import Result, Side, Tallies


@dataclass(frozen=True)
class Options:
    force: bool = False  # run even when no prompt changed
    fresh: bool = False  # discard stored samples and carried tallies
    rerun: bool = False  # add at least the minimum of new samples
    carried: Tallies | None = None  # from the previous comment
    waived: Callable[[Side], Collection[str]] = lambda head: ()  # axes whose block must not end the sampling
    format_1_hashes: bool = False  # a comment of release 0.1 is in play: fill in Side.format_1_sha
    untrusted: bool = False  # a fork: base's endpoints and env, and nothing is stored
    live: bool = False  # reach every model once, even when the store could answer
    shard: tuple[int, int] | None = None  # fill the store with share K of N, counted from 1, and give no verdict
    stores: Path | None = None  # a folder with the stores of shards, merged in first
    gen_models: tuple[str, ...] = ()  # the first writes on both sides; the limits are split among them all
    judge_model: str | None = None
    blames: bool = True  # False where nobody would read a block's cause
    on_verdict: Callable[[Result], None] = lambda result: None  # told before the search for a block's cause
    progress: Callable[[int, int], None] = lambda done, planned: None  # counts of outputs


def parse_shard(text: str | None) -> tuple[int, int] | None:
    if not text:
        return None
    if not (found := re.fullmatch(r"(\d{1,4})/(\d{1,4})", text.strip())) or not 1 <= int(found[1]) <= int(found[2]):
        raise StorygateError(f"The shard is {text!r}. Write it as K/N, from 1/N to N/N.")
    return int(found[1]), int(found[2])


def suite_folder(out: Path, config: str, configs: Sequence[str]) -> Path:
    """Several suites each get a folder of their own, named after the config's path."""
    return out if len(configs) == 1 else out / re.sub(r"\.ya?ml$", "", config).replace("/", "-")
