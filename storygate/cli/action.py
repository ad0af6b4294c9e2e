"""storygate action"""

import os

import click

from storygate.cli.log import start_log


@click.command()
def action() -> int:
    """The entry point on GitHub Actions. It reads its inputs from the runner's environment."""
    from storygate.github.action import run_action

    start_log(verbose=os.environ.get("RUNNER_DEBUG") == "1")  # set by "Re-run with debug logging"
    return run_action()
