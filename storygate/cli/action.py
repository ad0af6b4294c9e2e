import sys

import click


@click.command()
def action() -> None:
    """The entry point on GitHub Actions. It reads its inputs from the runner's environment."""
    from storygate.github.action import run_action

    sys.exit(run_action())
