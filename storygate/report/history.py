"""What a history found, in words: for a terminal, a job's summary and history.html."""

from storygate.history_result import Entry, History
from storygate.plain_text import clip, count, one_line
from storygate.report import markdown, wording
from storygate.report.figures import NONE, level
from storygate.report.terminal import print_table, say
from storygate.report.verdict import fall, fall_on_reached_cases, with_status
from storygate.result import AxisResult, Result

_LONGEST_SUBJECT = 60
_LONGEST_NOTE = 1000
_MOST_SUMMARY_ROWS = 100
_VERDICTS = {"passed": "Passed", "blocked": "Would have been blocked", "error": "Has no verdict"}


def headline(history: History) -> str:
    scored = history.scored
    if history.verdict == "error":
        return "Error: the history could not be checked for drift"
    if len(scored) < 2:
        return "No drift: the requests have not changed"
    changes, first = count(len(scored) - 1, "change"), _short(scored[0])
    if not history.drift:
        return f"No drift: after {changes}, no gated axis lies more than its limit under {first}"
    worst, *others = (axis for axis in history.overall if axis.status == "regressed")
    more = f"; {count(len(others), 'more axis', 'more axes')} drifted" if others else ""
    return f"Drift: {fall(worst)} in {changes} since {first}{_on_reached_cases(history)}{_close_call(worst)}{more}"


def blocked_count(history: History) -> str:
    """Empty when no commit has a verdict."""
    verdicts = [entry.verdict for entry in history.commits if entry.verdict in ("passed", "blocked")]
    if not verdicts:
        return ""
    return f"The gate would have blocked {verdicts.count('blocked') or 'none'} of {count(len(verdicts), 'change')}."


def axes_of(history: History) -> list[AxisResult]:
    """In the config's order."""
    rows = {axis.name: axis for axis in history.overall}
    return [rows[name] for name in (history.scored[-1].axes if history.scored else ()) if name in rows]


def axis_caption(history: History, axis: AxisResult) -> str:
    if axis.delta is None:
        return ""
    change = fall(axis).removeprefix(axis.name).strip() if axis.delta else "has not moved"
    doubt = ", not settled" if axis.unfinished else ""
    remark = {"regressed": " That is drift.", "advisory": " It is advisory."}.get(axis.status, "")
    return f"Since the first commit it {change}{_on_reached_cases(history)}{doubt}.{remark}"


def header(history: History) -> list[str]:
    return ["#", "Commit", "Date", "Subject", *(axis.name for axis in axes_of(history)), "Status"]


def rows(history: History) -> list[list[str]]:
    axes, first = axes_of(history), next(iter(history.scored), None)
    return [
        [
            str(number),
            _short(entry),
            entry.date,
            clip(one_line(entry.subject), _LONGEST_SUBJECT),
            *(level(axis, entry.axes.get(axis.name)) for axis in axes),
            "First" if entry is first else _status(entry),
        ]
        for number, entry in enumerate(history.commits, 1)
    ]


def notes(history: History) -> list[str]:
    """Why each marked commit is marked."""
    return [
        f"{_short(entry)} {_status(entry).lower()}: {clip(reason, _LONGEST_NOTE)}"
        for entry in history.commits
        for reason in [*_blocks(history, entry), *entry.errors]
    ]


def overall(history: History) -> Result:
    """The last commit against the first, in the shape that the gate's table and sentences take."""
    return Result(
        verdict=history.verdict, config=history.config, axes=history.overall, reach=history.reach, spend=history.spend
    )


def print_history(history: History) -> None:
    if history.commits:
        styles = ["bold red" if entry.verdict == "blocked" else "" for entry in history.commits]
        print_table(header(history), list(zip(rows(history), styles, strict=True)))
    for note in [*notes(history), blocked_count(history), wording.spend(overall(history))]:
        if note:
            say(one_line(note))
    _print_problems(history)
    say(headline(history), "red" if history.exit_code else "green", bold=True)


def print_preview(history: History, estimate: str) -> None:
    say(f"{count(len(history.commits), 'commit')} to score, oldest first:")
    for entry in history.commits:
        say(f"{_short(entry)} {entry.date} {one_line(entry.subject)}")
    for note in notes(history):
        say(one_line(note))
    _print_problems(history)
    say(estimate)


def render_summary(history: History) -> str:
    """As GitHub's Markdown."""
    table = [[markdown.prose(cell) for cell in row] for row in (header(history), *rows(history)[-_MOST_SUMMARY_ROWS:])]
    told = [*history.errors, *(warning.message for warning in history.warnings), *notes(history)]
    return markdown.blocks(
        f"### {markdown.prose(headline(history))}",
        markdown.prose(f"The history of `{history.config}`. {blocked_count(history)}"),
        markdown.table(table[0], table[1:], "rlll" + "r" * len(axes_of(history)) + "l") if history.commits else "",
        markdown.bullets([markdown.prose(note, _LONGEST_NOTE) for note in told], _MOST_SUMMARY_ROWS),
    )


def _print_problems(history: History) -> None:
    for warning in history.warnings:
        say(f"Warning: {warning.message}", "yellow")
    for error in history.errors:
        say(f"Error: {error}", "red")


def _short(entry: Entry) -> str:
    return entry.commit[:7]


def _status(entry: Entry) -> str:
    if entry.errors and not entry.axes:
        return "Can't run"
    return _VERDICTS.get(entry.verdict or "", NONE)


def _blocks(history: History, entry: Entry) -> list[str]:
    gate = Result(verdict="blocked", config=history.config, axes=entry.changes, reach=entry.reach)
    return [f"{fall_on_reached_cases(gate, axis)}{_close_call(axis)}." for axis in with_status(gate, "regressed")]


def _close_call(axis: AxisResult) -> str:
    return "" if axis.settled else ", a close call"


def _on_reached_cases(history: History) -> str:
    if not (reach := history.reach) or reach.reached == reach.gated:
        return ""
    return f", on the {reach.reached:,} of {reach.gated:,} cases that the changes reach"
