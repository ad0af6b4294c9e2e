"""How a run differs from the default."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from storygate.result import Tallies


@dataclass(frozen=True)
class Options:
    force: bool = False  # run even when no prompt changed
    fresh: bool = False  # discard stored samples and carried tallies
    rerun: bool = False  # add at least the minimum of new samples
    carried: Tallies | None = None  # from the previous comment
    untrusted: bool = False  # a fork: base's endpoints and env, and nothing is stored
    live: bool = False  # reach every model once, even when the store could answer
    shard: tuple[int, int] | None = None  # fill the store with share K of N, counted from 1, and give no verdict
    stores: Path | None = None  # a folder with the stores of shards, merged in first
    gen_models: tuple[str, ...] = ()
    judge_model: str | None = None
    progress: Callable[[int, int], None] = lambda done, planned: None  # counts of outputs
