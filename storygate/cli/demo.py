"""storygate demo"""

import tempfile
from pathlib import Path

import click

from storygate.cli.shared import fresh_option, out_option, run_and_tell, verbose_option
from storygate.demo import choices
from storygate.engine import gate
from storygate.engine.options import Options
from storygate.gateway import names
from storygate.report.comment import render_comment
from storygate.suite.config import DEFAULT_CONFIG


@click.command()
@click.option("--gen-model", metavar="MODEL", default=choices.WRITER, show_default=True, help="Writes the stories.")
@click.option("--judge-model", metavar="MODEL", default=choices.JUDGE, show_default=True, help="Grades them.")
@click.option(
    "--edit", type=click.Choice(list(choices.EDITS)), default="harmful", show_default=True, help="The change to gate."
)
@out_option
@fresh_option
@verbose_option
def demo(gen_model: str, judge_model: str, edit: str, out: Path | None, fresh: bool) -> int:
    """Gate a prompt edit in a scratch repository, with no key. Exits 0 once there is a verdict, even a block."""
    from storygate.demo import display, scenario
    from storygate.gateway import local

    display.introduce(gen_model, judge_model, edit)
    # First, so that the downloads' progress bars don't fight with the run's.
    for model in (gen_model, judge_model):
        if model.startswith(names.LOCAL):
            local.prepare(model.removeprefix(names.LOCAL))
    with (
        tempfile.TemporaryDirectory(prefix="storygate-demo-") as folder,
        scenario.build(Path(folder), gen_model, judge_model, edit) as repository,
    ):
        base, head = repository.snapshot("main"), repository.snapshot("HEAD")
        result = run_and_tell(
            lambda advance: gate.check(base, head, DEFAULT_CONFIG, Options(fresh=fresh, progress=advance)), out
        )
        if result.verdict == "error":
            return result.exit_code
        display.show_comment(render_comment(result))
        if result.blame and result.blame.confirmed:
            repository.git_bytes("apply", stdin=result.blame.patch.encode())
            display.show_fix(result.blame.patch, gate.check(base, repository.working_tree(), DEFAULT_CONFIG, Options()))
    display.conclude(result.verdict, edit, out)
    return 0
