"""storygate calibrate"""

from pathlib import Path

import click

from storygate.changes.git import Repository
from storygate.cli.shared import config_option, config_path, verbose_option
from storygate.engine.calibrate import run_calibration
from storygate.engine.options import Options
from storygate.report.calibration import print_calibration, write_calibration
from storygate.report.terminal import progress
from storygate.suite.config import MOST_SAMPLES


@click.command()
@config_option
@click.option(
    "--samples",
    type=click.IntRange(2, MOST_SAMPLES),
    metavar="N",
    help="Outputs for each case. [default: about 96 in all]",
)
@click.option(
    "--labels",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="People's scores of stored outputs, to compare the judge with.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for calibration.json, calibration.md and a labels.csv to fill in.",
)
@verbose_option
def calibrate(config: Path | None, samples: int | None, labels: Path | None, out: Path | None) -> int:
    """Tell each axis's noise, and what the gate will catch."""
    if out:  # before any money is spent
        out.mkdir(parents=True, exist_ok=True)
    with Repository(Path.cwd()) as repository, progress() as advance:
        path = config_path(repository, config)
        found, result = run_calibration(repository.working_tree(), path, Options(progress=advance), samples, labels)
    if out:
        write_calibration(found, result, out)
    print_calibration(found, result)
    return 0
