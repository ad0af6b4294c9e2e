"""The result and the progress of a run, for a terminal or a log. rich is imported only to draw."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from storygate.plain_text import clip, count, listed, one_line, printable
from storygate.report import bake_off, cause, highlights, wording
from storygate.report.failing import newly_failing
from storygate.report.verdict import headline
from storygate.result import Result

_SECONDS_BETWEEN_LINES = 15
_MOST_NOTES = 10
_LONGEST_QUOTE = 120
_LOG_WIDTH = 1000  # a log has no edge, so nothing in it is wrapped
_PLAIN_SIGNS = str.maketrans({"−": "-", "–": "-", "→": "->", bake_off.BEST: "*"})
_STATUS_STYLES = {"regressed": "bold red", "waived": "yellow", "advisory": "dim", "ok": ""}
_VERDICT_COLOURS = {"passed": "green", "blocked": "red", "error": "red", "waived": "yellow", "skipped": None}


def _inert(text: str) -> str:
    """GitHub's runner obeys a log line that starts with `::`, even indented, and `##[` anywhere."""
    lines = printable(text).replace("##[", "## [").split("\n")
    return "\n".join(f"| {line}" if line.lstrip().startswith("::") else line for line in lines)


def _encodable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return text.translate(_PLAIN_SIGNS).encode(encoding, "replace").decode(encoding)


def say(text: str, colour: str | None = None, bold: bool = False, to_stderr: bool = False) -> None:
    import click

    click.secho(_inert(_encodable(text)), fg=colour, bold=bold or None, err=to_stderr)


def print_result(result: Result) -> None:
    if result.rivals:
        header, *rows = bake_off.table(result)
        print_table(header, [(row, "") for row in rows])
        say(bake_off.LEGEND)
    elif result.axes:
        styles = _STATUS_STYLES if result.command == "check" else {}
        styled = [(wording.axis_cells(result, axis), styles.get(axis.status, "")) for axis in result.axes]
        print_table(wording.axis_header(result), styled)
    for note in _notes(result):
        say(one_line(note))
    for advice in wording.standing_advice(result):
        say(f"Note: {advice}")
    for warning in wording.warnings(result):
        say(f"Warning: {warning}", "yellow")
    for error in wording.errors(result):
        say(f"Error: {error}", "red")
    suite = f"{result.name}: " if result.name else ""
    say(suite + headline(result), _VERDICT_COLOURS[result.verdict], bold=True)
    for line in _some(cause.cause_with_edits(result)):
        say(line)


def _some(notes: list[str]) -> list[str]:
    left = len(notes) - _MOST_NOTES
    return [clip(note, 1000) for note in notes[:_MOST_NOTES]] + ([f"… and {left:,} more"] if left > 0 else [])


def _notes(result: Result) -> Iterator[str]:
    yield from wording.axis_notes(result)
    failing = newly_failing(result)
    for found in failing:
        yield f"{found.title} on {found.axis.name}:"
        yield from _some([f"- {case.as_line(_LONGEST_QUOTE)}" for case in found.cases])
    told = {(found.axis.name, case.case) for found in failing for case in found.cases}
    findings = [
        (axis, finding, cases)
        for axis, finding, cases in highlights.head_findings(result)
        if not all((axis.name, case) in told for case in cases)
    ]
    yield from _some(
        [f"{listed(cases, 3)}: {highlights.finding_example(finding, cases)}" for _, finding, cases in findings]
    )
    if result.variety and not result.rivals:
        alike = [listed(cluster, 8) for cluster in result.variety.head.clusters[:_MOST_NOTES]]
        clusters = f" Alike: {'; '.join(alike)}." if alike else ""
        yield f"Variety: {highlights.variety_scores(result.variety)}.{clusters}"
    yield from _some(wording.ungated_notes(result))
    yield from _some([f"Not scored: {note}" for note in wording.failure_notes(result)])
    yield from wording.waiver_notes(result)
    if result.spend.calls or result.spend.stored_calls:
        yield wording.spend(result)


def print_table(header: list[str], rows: list[tuple[list[str], str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(text: str) -> Text:
        return Text(_inert(_encodable(one_line(text))))

    on_terminal = sys.stdout.isatty()
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for label in header:
        table.add_column(
            cell(label), justify="left" if label in ("Axis", "Subject", "Status") else "right", overflow="fold"
        )
    table.columns[0].no_wrap = True
    for cells, style in rows:
        table.add_row(*map(cell, cells), style=style)
    Console(width=None if on_terminal else _LOG_WIDTH).print(table)


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the outputs done and planned. Nothing shows until it is called."""
    with ExitStack() as stack:
        yield _bar(stack) if sys.stderr.isatty() else _lines()


def _lines() -> Callable[[int, int], None]:
    due = 0.0

    def update(done: int, planned: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            print(f"Writing and grading: {done:,} of {count(planned, 'output')}", file=sys.stderr, flush=True)

    return update


def _bar(stack: ExitStack) -> Callable[[int, int], None]:
    bar = None

    def update(done: int, planned: int) -> None:
        nonlocal bar
        if bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

            columns = ("Writing and grading", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
            bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            stack.enter_context(bar).add_task("")
        # A finished wave would stop the clock, though another may follow.
        bar.update(bar.task_ids[0], completed=done, total=planned)
        bar.tasks[0].finished_time = None

    return update
