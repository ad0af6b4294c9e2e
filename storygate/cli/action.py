"""storygate action"""

import click


@click.command()
def action() -> int:
    """The entry point on GitHub Actions. It reads its inputs from the runner's environment."""
    from storygate.github.action import run_action

    return run_action()
