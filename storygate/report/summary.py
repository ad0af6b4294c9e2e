"""The top of the comment and of report.md: the verdict, its cause, the table, the warnings and what to do.

It is written again when a waiver arrives, from the part of the result that `summary_part` keeps.
"""

from dataclasses import dataclass

from storygate.decide.waivers import axes_in_doubt
from storygate.plain_text import clip, count, printable
from storygate.report import bake_off, cause, wording
from storygate.report.diff import shortened_diff
from storygate.report.links import Links
from storygate.report.markdown import blocks, bullets, code, fence, fold, prose, table
from storygate.report.next_steps import NextStep, next_steps, rerun
from storygate.report.verdict import headline, skip_reason
from storygate.result import AxisResult, Blame, Result, VarietyResult, VarietySide

_LONGEST_KEPT_EDIT = 1000
_MOST_KEPT_EDITS = 20
_VERDICT_ICONS = {"passed": "✅", "blocked": "❌", "error": "🚨", "skipped": "⏭️", "waived": "☑️"}
_STATUS_ICONS = {"regressed": "❌ ", "waived": "☑️ "}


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
    verdict = "Skipped" if result.verdict == "skipped" else headline(result)
    return f"### {icon}{suite}{prose(verdict)}"


def summary(result: Result, links: Links, room: Room) -> str:
    return blocks(
        title(result),
        prose(skip_reason(result), room.sentence) if result.verdict == "skipped" else "",
        _cause(result, room),
        _errors(result, room),
        _callouts("☑️", wording.waiver_notes(result), room),
        _bake_off(result, room) if result.rivals else _axes(result, room),
        notes(wording.axis_notes(result), room),
        _callouts("⚠️", wording.warnings(result), room),
        _next_steps(result, links, room),
    )


def summary_part(result: Result) -> Result:
    """The result without its bulk, but with all that the summary reads."""
    variety = None
    if result.variety and result.variety.base:
        base, head = (VarietySide(score=side.score) for side in (result.variety.base, result.variety.head))
        variety = VarietyResult(base=base, head=head)
    kept = {
        "axes": _without_cases(result.axes),
        "blame": result.blame and _brief_blame(result.blame),
        "reach": result.count_reach(),
        "variety": variety,
    }
    return result.model_copy(update=kept | {"outputs": [], "cases": [], "failures": [], "prompt_diff": ""})


def _without_cases(axes: list[AxisResult]) -> list[AxisResult]:
    return [axis.model_copy(update={"cases": {}}) for axis in axes]


def _brief_blame(blame: Blame) -> Blame:
    edits = []
    for number, edit in enumerate(blame.edits):
        most = _LONGEST_KEPT_EDIT if number < _MOST_KEPT_EDITS else 0
        edits.append(edit.model_copy(update={"removed": clip(edit.removed, most), "added": clip(edit.added, most)}))
    return blame.model_copy(update={"edits": edits, "without": _without_cases(blame.without), "patch": ""})


def _cause(result: Result, room: Room) -> str:
    sentence = prose(cause.cause(result), room.sentence)
    if not (edits := cause.guilty_edits(result)):
        return sentence
    diff = cause.edits_as_diff(edits)
    shown = diff if room.sentence is None else clip(shortened_diff(diff), room.sentence)
    return blocks(sentence.replace("Cause:", "**Cause:**", 1), fence(shown, "diff"))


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
    return blocks(
        table(header, rows, "lrrrrrrl"[: len(header)]),
        _more(len(result.axes), room, "row"),
        f"<sub>{wording.legend(result)}</sub>",
    )


def _bake_off(result: Result, room: Room) -> str:
    (corner, *models), *rows = bake_off.table(result)
    shown = [[prose(label, 200), *cells] for label, *cells in rows[: room.items]]
    return blocks(
        table([corner, *map(code, models)], shown, "l"),
        _more(len(rows), room, "row"),
        f"<sub>{bake_off.LEGEND}</sub>",
    )


def _step(step: NextStep, room: Room) -> str:
    return blocks(prose(step.advice, room.sentence), fence(step.command, step.language) if step.command else "")


def rerun_advice(links: Links) -> str:
    return _step(step, Room()) if (step := rerun(links)) else ""


def _next_steps(result: Result, links: Links, room: Room) -> str:
    advice = next_steps(result, links, room.items)
    if not (steps := [_step(step, room) for step in advice.steps]):
        return ""
    return fold(advice.title, *steps) if advice.optional else blocks(f"#### {advice.title}", *steps)
