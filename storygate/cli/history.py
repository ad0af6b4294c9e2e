"""storygate history"""

from dataclasses import replace
from pathlib import Path

import click

from storygate.changes.git import Repository
from storygate.cli.shared import config_option, config_path, fresh_option, judge_model_option, verbose_option
from storygate.engine.history.run import preview_history, score_history
from storygate.engine.history.walk import Span
from storygate.engine.options import Options
from storygate.report.history import print_history, print_preview
from storygate.report.history_files import JSON_FILE, PAGE_FILE, write_history
from storygate.report.terminal import progress, say


@click.command()
@click.option("--since", metavar="REF", help="Start at this commit. [default: the last 10 that changed the requests]")
@click.option("--branch", metavar="REF", help="Follow this. [default: the default branch]")
@config_option
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="A folder for the chart and its figures.")
@click.option("--dry-run", is_flag=True, help="List the commits and estimate calls and cost, with no model call.")
@click.option("--gen-model", metavar="M", help="Write with this at every commit, in place of the app's own model.")
@judge_model_option
@fresh_option
@verbose_option
def history(
    since: str | None,
    branch: str | None,
    config: Path | None,
    out: Path | None,
    dry_run: bool,
    gen_model: str | None,
    judge_model: str | None,
    fresh: bool,
) -> int:
    """Score past commits. Exits 1 when an axis has drifted past its limit, and 2 on an error."""
    if out and not dry_run:  # before any money is spent, and so that a failed run leaves no earlier finding behind
        out.mkdir(parents=True, exist_ok=True)
        for name in (JSON_FILE, PAGE_FILE):
            (out / name).unlink(missing_ok=True)
    options = Options(gen_models=(gen_model,) if gen_model else (), judge_model=judge_model)
    with Repository(Path.cwd()) as repository:
        tip = repository.snapshot(branch or repository.default_branch(option="--branch"))
        start = repository.merge_base(repository.snapshot(since), tip) if since else None
        span, path = Span(today=repository.working_tree(), tip=tip, since=start), config_path(repository, config)
        if dry_run:
            found, estimate = preview_history(span, path, options)
            print_preview(found, estimate)
            return found.exit_code
        with progress() as advance:
            found = score_history(span, path, replace(options, fresh=fresh, progress=advance))
    if out:
        write_history(found, out)
    print_history(found)
    if found.scored:
        say(f"The chart is in {out / PAGE_FILE}." if out else "Add --out DIR for a chart.")
    return found.exit_code
