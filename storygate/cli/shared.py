"""What the commands have in common."""

from collections.abc import Callable
from pathlib import Path

import click

from storygate.changes.git import Repository
from storygate.cli.log import start_log
from storygate.report.cause import PATCH_FILE, guilty_edits
from storygate.report.files import write_reports
from storygate.report.terminal import print_result, progress, say
from storygate.result import Result
from storygate.suite.config import DEFAULT_CONFIG

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"The suite. [default: the nearest {DEFAULT_CONFIG}]",
)
out_option = click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="A folder for result.json and the reports."
)
fresh_option = click.option("--fresh", is_flag=True, help="Discard stored samples and start again.")
judge_model_option = click.option("--judge-model", metavar="M", help="Judge with this.")
verbose_option = click.option(
    "--verbose",
    is_flag=True,
    expose_value=False,
    callback=lambda context, parameter, verbose: start_log(verbose=verbose),
    help="Log each request, retry and decision, and a crash's traceback.",
)


def config_path(repository: Repository, given: Path | None) -> str:
    """From the repository's root."""
    if given is None:
        here = Path.cwd().resolve()
        folders = [folder for folder in (here, *here.parents) if folder.is_relative_to(repository.root)]
        given = next(filter(Path.exists, (folder / DEFAULT_CONFIG for folder in folders)), here / DEFAULT_CONFIG)
    return repository.relative(given)


def run_and_tell(run: Callable[[Callable[[int, int], None]], Result], out: Path | None) -> Result:
    if out:  # before any money is spent, and so that an interrupted run leaves no earlier verdict behind
        out.mkdir(parents=True, exist_ok=True)
        (out / "result.json").unlink(missing_ok=True)
    with progress() as advance:
        result = run(advance)
    if out:
        write_reports(result, out)
    print_result(result)
    if out and guilty_edits(result):
        say(f"{out / PATCH_FILE} reverts that alone. Use it with `git apply`, in the repository's root.")
    if result.outputs:
        say(f"Every output is in {out / 'report.html'}." if out else "Add --out DIR for a report with every output.")
    return result
