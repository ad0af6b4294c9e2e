"""One commit on its own, with one generator or a bake-off of several."""

from dataclasses import replace

from storygate.changes.git import Snapshot
from storygate.engine.gate import check
from storygate.engine.options import Options
from storygate.result import Result


def evaluate(snapshot: Snapshot, config: str, options: Options, samples: int | None = None) -> Result:
    names = tuple(dict.fromkeys(options.gen_models))
    # The first name of a line-up writes, and the limits are split among them all.
    entrants = [names[turn:] + names[:turn] for turn in range(len(names) or 1)]
    first, *rivals = (check(None, snapshot, config, replace(options, gen_models=one), samples) for one in entrants)
    first.rivals = rivals
    for rival in rivals:
        first.warnings += [warning for warning in rival.warnings if warning not in first.warnings]
        if rival.errors:
            first.verdict = "error"
            first.errors += [error for error in rival.errors if error not in first.errors]
    return first
