"""The top of the comment and of report.md: the verdict, the warnings, the table and what to do.

It is written again when a waiver arrives, from a result that has no outputs, cases, failures or variety.
"""

import shlex
from dataclasses import dataclass

from storygate.decide.waivers import axes_in_doubt
from storygate.report import wording
from storygate.report.markdown import blocks, bullets, code, fence, fold, prose, table
from storygate.report.text import clip, count, printable
from storygate.result import AxisResult, Result
from storygate.suite.config import DEFAULT_CONFIG

_VERDICT_ICONS = {"passed": "✅", "blocked": "❌", "error": "🚨", "skipped": "⏭️", "waived": "☑️"}
_STATUS_ICONS = {"regressed": "❌ ", "waived": "☑️ "}


@dataclass(frozen=True)
class Links:
    """Where on GitHub a result belongs."""

    pr: int | None = None
    workflow: str | None = None
    run_url: str | None = None
    repository: str | None = None
    head_sha: str | None = None
    fork: bool = False


@dataclass(frozen=True)
class Room:
    """How much a section may show. None is all of it."""

    items: int | None = None  # of a list or a table
    sentence: int | None = None  # characters of a message or a reason
    passage: int | None = None  # characters of an output or a diff


def title(result: Result) -> str:
    suite = f"{code(result.name)} · " if result.name else ""
    icon = "" if result.command == "eval" and result.verdict == "passed" else f"{_VERDICT_ICONS[result.verdict]} "
    if axes_in_doubt(result):
        icon = "⏳ "
    return f"### {icon}{suite}{prose(wording.headline(result))}"


def summary(result: Result, links: Links, room: Room) -> str:
    return blocks(
        title(result),
        _errors(result, room),
        _callouts("⚠️", wording.warnings(result), room),
        _callouts("☑️", wording.waiver_notes(result), room),
        _bake_off(result, room) if result.rivals else _axes(result, room),
        notes(wording.axis_notes(result), room),
        _next_steps(result, links, room),
    )


def notes(sentences: list[str], room: Room) -> str:
    return bullets([prose(sentence, room.sentence) for sentence in sentences], room.items)


def _more(total: int, room: Room, noun: str) -> str:
    left = total - (room.items or total)
    return f"… and {count(left, f'more {noun}')}, in the full report." if left > 0 else ""


def _errors(result: Result, room: Room) -> str:
    errors = wording.errors(result)
    parts = []
    for error in errors[: room.items]:
        first, _, rest = printable(clip(error, room.sentence)).strip().partition("\n")
        parts += [f"**Error:** {prose(first)}", fence(rest) if rest else ""]
    return blocks(*parts, _more(len(errors), room, "error"))


def _callouts(icon: str, sentences: list[str], room: Room) -> str:
    quoted = "\n>\n".join(f"> {icon} {prose(sentence, room.sentence)}" for sentence in sentences[: room.items])
    return blocks(quoted, _more(len(sentences), room, "note"))


def _axis_row(result: Result, axis: AxisResult) -> list[str]:
    name, *cells = wording.axis_cells(result, axis)
    row = [prose(name, 200), *cells]
    if result.command == "check":
        if axis.status == "regressed":
            for column in (0, 3, -1):
                row[column] = f"**{row[column]}**"
        row[-1] = _STATUS_ICONS.get(axis.status, "") + row[-1]
    return row


def _axes(result: Result, room: Room) -> str:
    if not result.axes:
        return ""
    header = wording.axis_header(result)
    rows = [_axis_row(result, axis) for axis in result.axes[: room.items]]
    legend = f"<sub>Scores run from 1 to 5. Worse / better counts cases. {wording.overall(result)}</sub>"
    return blocks(
        table(header, rows, "lrrrrrrl"[: len(header)]),
        _more(len(result.axes), room, "row"),
        legend if result.command == "check" else "",
    )


def _bake_off(result: Result, room: Room) -> str:
    (corner, *models), *rows = wording.bake_off(result)
    shown = [[prose(label, 200), *cells] for label, *cells in rows[: room.items]]
    return blocks(table([corner, *map(code, models)], shown, "l"), _more(len(rows), room, "row"))


def _reproduce(result: Result) -> str:
    base = ["--base", result.base.commit] if result.base else []
    config = ["--config", result.config] if result.config != DEFAULT_CONFIG else []
    return blocks("Reproduce it in your checkout:", fence(shlex.join(["storygate", "check", *base, *config]), "sh"))


def rerun_advice(links: Links) -> str:
    if links.pr is None or not links.workflow:
        return ""
    command = ["gh", "workflow", "run", links.workflow, "-f", f"pr={links.pr}"]
    lead = "Run it again, which adds samples to the evidence:"
    if links.fork and links.head_sha:
        command += ["-f", f"sha={links.head_sha}"]
        lead = "A maintainer can run it on this fork's commit. Read the change first, because its code will run:"
    if links.repository:
        command += ["--repo", links.repository]
    return blocks(lead, fence(shlex.join(command), "sh"))


def _waive(result: Result, room: Room) -> str:
    axes = [axis.name for axis in wording.with_status(result, "regressed")][: room.items]
    if result.verdict == "error" or not axes:
        lead, axes = "To merge it unchecked, someone with write access comments:", ["all"]
    else:
        each = ", once for each axis" if axes[1:] else ""
        lead = f"If the drop is intended or the judge is wrong, someone with write access comments{each}:"
    return blocks(lead, fence("\n".join(f"/storygate waive {axis} <reason>" for axis in axes)))


def _next_steps(result: Result, links: Links, room: Room) -> str:
    if result.command == "eval" or result.verdict == "skipped":
        return ""
    if axes_in_doubt(result):
        restart = "" if links.fork else "storygate restarts the failed job for that. If no job starts, start one."
        return blocks("#### What happens next", prose(wording.doubt_note(result)), restart, rerun_advice(links))
    if result.exit_code == 0:
        return fold("Reproduce or rerun", _reproduce(result), rerun_advice(links))
    return blocks("#### What to do next", _reproduce(result), rerun_advice(links), _waive(result, room))
