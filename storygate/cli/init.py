"""storygate init"""

import posixpath
import re
from pathlib import Path

import click

from storygate.changes.git import Repository
from storygate.suite.config import DEFAULT_CONFIG, split_function


@click.command()
@click.option("--app", metavar="FILE:FUNCTION", help="The function to gate. By default, found from the model calls.")
@click.option("--prompt", metavar="FILE[:FUNCTION]", help="Gate a template or a prompt builder, and not the app.")
@click.option("--env", metavar="NAME", multiple=True, help="A variable that the app needs. Repeat it for more.")
@click.option("--gen-model", metavar="MODEL", help="The model that writes. By default, the app's own.")
@click.option("--judge-model", metavar="MODEL", help="By default, one from another family.")
@click.option("--no-draft", is_flag=True, help="Call no model, even with a key. The cases are then placeholders.")
def init(
    app: str | None,
    prompt: str | None,
    env: tuple[str, ...],
    gen_model: str | None,
    judge_model: str | None,
    no_draft: bool,
) -> None:
    """Find the app's model call, show its request, and write a config, cases and workflow. No file is overwritten.

    It runs the app's code, with no key.
    """
    from storygate.scaffold.init import Wishes, set_up
    from storygate.scaffold.project import Project

    if app and prompt:
        raise click.UsageError("Give --app or --prompt, not both.")
    if app and not split_function(app):
        raise click.UsageError("Write --app as FILE:FUNCTION, with a Python, TypeScript or JavaScript file.")
    if not all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in env):
        raise click.UsageError("--env takes a variable's name alone. Export its value in your shell.")
    wishes = Wishes(app=app, prompt=prompt, env=env, gen_model=gen_model, judge_model=judge_model, draft=not no_draft)
    with Repository(Path.cwd().resolve()) as repository:
        folder = posixpath.dirname(repository.relative(Path(DEFAULT_CONFIG)))
        set_up(Project(repository.working_tree(), folder), wishes)
