"""storygate eval"""

from dataclasses import replace
from pathlib import Path

import click

from storygate.changes.git import Repository
from storygate.cli.shared import (
    config_option,
    config_path,
    fresh_option,
    judge_model_option,
    out_option,
    run_and_tell,
    verbose_option,
)
from storygate.engine.evaluate import evaluate
from storygate.engine.options import Options
from storygate.suite.config import MOST_SAMPLES


@click.command("eval")
@config_option
@click.option("--gen-model", "gen_models", metavar="M", multiple=True, help="Write with this; repeat for a bake-off.")
@judge_model_option
@click.option("--samples", type=click.IntRange(1, MOST_SAMPLES), help="Per case. [default: enough for a baseline]")
@click.option("--live", is_flag=True, help="Reach every model once, even when the store could answer.")
@out_option
@fresh_option
@verbose_option
def eval_command(
    config: Path | None,
    gen_models: tuple[str, ...],
    judge_model: str | None,
    samples: int | None,
    live: bool,
    out: Path | None,
    fresh: bool,
) -> int:
    """Score the working tree, and fill the store."""
    options = Options(fresh=fresh, live=live, gen_models=gen_models, judge_model=judge_model)
    with Repository(Path.cwd()) as repository:
        snapshot, path = repository.working_tree(), config_path(repository, config)
        result = run_and_tell(
            lambda advance: evaluate(snapshot, path, replace(options, progress=advance), samples), out
        )
        return result.exit_code
