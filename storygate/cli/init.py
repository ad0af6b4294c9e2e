"""storygate init"""

import os
from pathlib import Path

import click

from storygate.changes.git import Repository
from storygate.errors import StorygateError
from storygate.suite.config import DEFAULT_CONFIG

_MOST_OTHERS = 5


@click.command()
@click.option("--prompt", metavar="FILE[:FUNCTION]", help="The prompt to gate. By default, the likeliest one.")
@click.option("--gen-model", metavar="MODEL", help="The model that the app uses. By default, found in its code.")
@click.option("--judge-model", metavar="MODEL", help="By default, one from another family.")
def init(prompt: str | None, gen_model: str | None, judge_model: str | None) -> None:
    """Write a working config, cases and workflow for this repository. No file is overwritten."""
    from storygate.scaffold.models import choose_models, key_name
    from storygate.scaffold.plan import WORKFLOW, plan_suite
    from storygate.scaffold.search import Search

    folder = Path.cwd().resolve()
    with Repository(folder) as repository:
        config = repository.relative(folder / DEFAULT_CONFIG)
        if os.path.lexists(DEFAULT_CONFIG):
            click.echo(f"Kept {DEFAULT_CONFIG}, which is already there. Delete it to start again.")
            _write_workflows(repository.root, config, [])
            return
        search = Search(repository, folder)
        likely = search.likely()
        found = search.named(prompt) if prompt else next(iter(likely), None)
        models = choose_models(search, gen_model, judge_model)

    plan = plan_suite(folder, found, likely, *models)
    keys = list(dict.fromkeys(filter(None, map(key_name, models))))
    click.echo(f"Prompt:    {found.reference if found else 'none found, so a starter is written'}")
    click.echo(f"Generator: {models[0]}\nJudge:     {models[1]}")
    if others := [other.reference for other in likely if other != found]:
        click.echo(f"Also seen: {', '.join(others[:_MOST_OTHERS])}")
    if not prompt:
        click.echo("For another prompt, delete the files below and run `storygate init --prompt FILE[:FUNCTION]`.")
    click.echo()
    for name, text in plan.files.items():
        _write(folder / name, text)
    _write_workflows(repository.root, config, keys)

    unlisted = [model for model in models if not key_name(model) and not model.startswith("local/")]
    needed = " and ".join(keys + [f"the key for {model}" for model in unlisted])
    steps = [
        f"Put real inputs in {plan.cases}, and say what matters under `axes` in {DEFAULT_CONFIG}.",
        *([f"Set {needed} in your shell, and as repository secrets that the workflow passes on."] if needed else []),
        f"Commit these files. Then edit {plan.prompt} and run `storygate check` for a first verdict.",
        f"In {WORKFLOW}, replace the placeholder `your-org/storygate@v0`.",
        "Push, and require the `storygate` status in the branch's rules.",
    ]
    click.echo("\nNext:\n" + "\n".join(f"  {number}. {step}" for number, step in enumerate(steps, 1)))


def _write_workflows(root: Path, config: str, keys: list[str]) -> None:
    from storygate.scaffold.plan import SCHEDULE, WORKFLOW, schedule, workflow

    _write(root / WORKFLOW, workflow(config, keys))
    # A workflow that was kept may not take calls, and the schedule would then fail every night.
    if (root / WORKFLOW).is_file() and b"workflow_call" in (root / WORKFLOW).read_bytes():
        _write(root / SCHEDULE, schedule())


def _write(path: Path, text: str) -> None:
    shown = os.path.relpath(path)
    if os.path.lexists(path):
        click.echo(f"Kept {shown}, which is already there.")
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise StorygateError(f"{shown} could not be written: {error.strerror}. Check {error.filename}.") from None
    click.echo(f"Wrote {shown}")
