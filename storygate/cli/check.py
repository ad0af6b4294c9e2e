"""storygate check"""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click

from storygate.changes.git import Repository, Snapshot
from storygate.cli.shared import config_path, fresh_option, judge_model_option, out_option, run_and_tell, verbose_option
from storygate.engine import gate
from storygate.engine.options import Options, parse_shard, suite_folder
from storygate.errors import StorygateError
from storygate.report.terminal import say
from storygate.report.verdict import headline
from storygate.result import Result


@click.command()
@click.option("--base", metavar="REF", help="Compare with the merge base of this. [default: the default branch]")
@click.option("--head", metavar="REF", help="The change. [default: the working tree]")
@click.option(
    "--config",
    "configs",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Repeat it for several suites. [default: the nearest storygate.yml]",
)
@out_option
@fresh_option
@click.option("--force", is_flag=True, help="Run even when no prompt changed.")
@click.option("--dry-run", is_flag=True, help="Render the prompts and estimate calls and cost, with no model call.")
@click.option("--shard", metavar="K/N", help="Only fill the store with this share of the cases.")
@click.option("--stores", type=click.Path(path_type=Path), help="A folder of shards' stores, to merge first.")
@click.option("--gen-model", metavar="M", help="Write with this on both sides, in place of the app's own model.")
@judge_model_option
@verbose_option
def check(
    base: str | None,
    head: str | None,
    configs: tuple[Path, ...],
    out: Path | None,
    fresh: bool,
    force: bool,
    dry_run: bool,
    shard: str | None,
    stores: Path | None,
    gen_model: str | None,
    judge_model: str | None,
) -> int:
    """Gate a change. Exits 0 when it passes, 1 when it is blocked and 2 on an error."""
    if out and not dry_run:  # not even a mistyped option may leave an earlier verdict behind
        (out / "result.json").unlink(missing_ok=True)
    options = Options(
        force=force,
        fresh=fresh,
        shard=parse_shard(shard),
        stores=stores,
        gen_models=(gen_model,) if gen_model else (),
        judge_model=judge_model,
    )
    with Repository(Path.cwd()) as repository:
        paths = list(dict.fromkeys(config_path(repository, config) for config in configs or [None]))

        @functools.cache
        def sides() -> tuple[Snapshot, Snapshot]:
            change = repository.snapshot(head) if head else repository.working_tree()
            return repository.merge_base(repository.snapshot(base or repository.default_branch()), change), change

        def run(path: str, advance: Callable[[int, int], None]) -> Result:
            try:
                return gate.check(*sides(), path, replace(options, progress=advance, on_verdict=_tell_early))
            except StorygateError as error:
                return Result(verdict="error", config=path, errors=[gate.describe(error)])

        if dry_run:
            for path in paths:
                _dry_run(gate.preview(*sides(), path, options))
            return 0
        folders = {path: out and suite_folder(out, path, paths) for path in paths}
        return max(run_and_tell(functools.partial(run, path), folder).exit_code for path, folder in folders.items())


def _tell_early(result: Result) -> None:
    say(f"{headline(result)}. Looking for the cause.", to_stderr=True)


def _dry_run(preview: gate.Preview) -> None:
    from storygate.engine.estimate import estimate

    result = preview.result
    told = [result.prompt_diff, estimate(preview.comparison)] if preview.changed else [result.skipped_because]
    say("\n".join(filter(None, [result.config, *told, *(warning.message for warning in result.warnings)])))
