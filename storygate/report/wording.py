"""What a result says, in plain text. Every format uses these words and does its own escaping."""

from storygate.decide.waivers import axes_in_doubt, lifted_axes, lifts_anything
from storygate.report.figures import NONE, change, duration, exact, figures, mean, money
from storygate.report.text import clip, count, listed, one_line
from storygate.result import AxisResult, Result, Side, Spend, Usage, Waiver

_LONGEST_HEADLINE = 400
_ADVISORY = {
    None: "Advisory",
    "configured": "Advisory",
    "added": "Advisory: new axis, gates once merged",
    "newly_taught": "Advisory: newly taught, gates once merged",
    "no_baseline": "Advisory: no baseline",
}
_UNGATED = {"added": "Added by this change", "newly_taught": "Newly taught by this change"}


def headline(result: Result) -> str:
    """The verdict in one line."""
    return one_line(clip(_headline(result), _LONGEST_HEADLINE))


def _headline(result: Result) -> str:
    if result.verdict == "skipped":
        return f"Skipped: {result.skipped_because or 'no prompt changed'}"
    if result.command == "eval":
        return _evaluated(result)
    if result.verdict == "error":
        return "Error: the gate could not check this change, so it does not pass"
    if in_doubt := axes_in_doubt(result):
        waived = _names(with_status(result, "waived"), 3)
        return f"Pending: {waived} waived, but {_names(in_doubt, 3)} still in doubt"
    if result.verdict == "blocked":
        return f"Blocked: {_worst(with_status(result, 'regressed'))}"
    if result.verdict == "waived":
        authors = (waiver.by for waiver in result.waivers if lifts_anything(waiver, result))
        people = listed(list(dict.fromkeys(authors)), 2)
        return f"Waived{' by ' + people if people else ''}: {_worst(with_status(result, 'waived', 'regressed'))}"
    return f"Passed: {_passed(result)}"


def _names(axes: list[AxisResult], most: int) -> str:
    return f"{listed([axis.name for axis in axes], most)} {'is' if len(axes) == 1 else 'are'}"


def _evaluated(result: Result) -> str:
    if result.verdict == "error" or not result.head:
        return "Error: the evaluation could not be completed"
    if result.rivals:
        return f"Evaluated: {len(result.rivals) + 1} generators on {count(len(result.cases), 'case')}"
    return f"Evaluated: {mean(result.head.overall)} of 5 overall, from {count(result.head.samples, 'output')}"


def _worst(axes: list[AxisResult]) -> str:
    if not axes:
        return "the gate could not check this change"
    others = f"; {count(len(axes) - 1, 'more axis', 'more axes')} regressed" if axes[1:] else ""
    return fall(axes[0]) + ("" if axes[0].settled else ", a close call") + others


def _passed(result: Result) -> str:
    if all(axis.base is None for axis in result.axes):
        return "there is no baseline to compare with"
    gated = [axis for axis in with_status(result, "ok") if axis.delta is not None]
    if not gated:
        return "every axis is advisory"
    none = "no axis" if len(gated) == len(result.axes) else "no gated axis"
    doubt = "" if all(axis.settled for axis in gated) else ", with a close call"
    fallen = [axis for axis in gated if figures(axis).delta.startswith("−")]
    if not fallen:
        return f"{none} fell{doubt}"
    return f"{none} fell past its limit{doubt}. Nearest: {fall(fallen[0])}"


def with_status(result: Result, *statuses: str) -> list[AxisResult]:
    return [axis for axis in result.axes if axis.status in statuses]


def fall(axis: AxisResult) -> str:
    shown = figures(axis)
    if axis.floor_cases and not axis.over_limit:
        return f"{axis.name} scored {_under_floor(axis)} in {count(len(axis.floor_cases), 'case')}"
    if axis.delta is None:
        return f"{axis.name} has no baseline"
    verb = "fell by" if axis.delta < 0 else "rose by" if axis.delta > 0 else "moved by"
    return f"{axis.name} {verb} {shown.drop} (limit {shown.limit})"


def _under_floor(axis: AxisResult) -> str:
    return "under its floor" + ("" if axis.floor is None else f" of {exact(axis.floor)}")


def status(axis: AxisResult) -> str:
    if axis.status == "advisory":
        return _ADVISORY[axis.advisory_because] + (", past its limit" if axis.over_limit else "")
    words = {"ok": "OK", "regressed": "Regressed", "waived": "Waived"}[axis.status]
    doubt = ", not settled" if axis.unfinished else "" if axis.settled else ", close call"
    return words + (f", {_under_floor(axis)}" if axis.floor_cases else "") + doubt


def axis_header(result: Result) -> list[str]:
    if result.command == "eval":
        return ["Axis", "Mean"]
    return ["Axis", "Base", "Head", "Delta", "95% margin", "Limit", "Worse / better", "Status"]


def axis_cells(result: Result, axis: AxisResult) -> list[str]:
    shown = figures(axis)
    if result.command == "eval":
        return [axis.name, shown.head]
    cases = NONE if axis.base is None or axis.kind == "variety" else f"{axis.worse} / {axis.better}"
    return [axis.name, shown.base, shown.head, shown.delta, shown.margin, shown.limit, cases, status(axis)]


def overall(result: Result) -> str:
    if not result.head or result.head.overall is None or result.command == "eval":
        return ""
    before = f"{mean(result.base.overall)} → " if result.base and result.base.overall is not None else ""
    return f"Overall mean {before}{mean(result.head.overall)}, which decides nothing."


def warnings(result: Result) -> list[str]:
    """The engine's warnings, for every generator of a bake-off, then the close calls."""
    given = dict.fromkeys(notice.message for run in (result, *result.rivals) for notice in run.warnings)
    decided = [axis for axis in with_status(result, "ok", "regressed") if not axis.unfinished]
    close = [axis for axis in decided if not axis.settled and axis.delta is not None]
    if not close:
        return list(given)
    falls = listed([f"{axis.name} ({figures(axis).delta}, limit {exact(axis.max_drop)})" for axis in close], 10)
    return [
        *given,
        f"Close call on {falls}. The true change could be on either side of the limit, "
        "so the means decided. A rerun adds evidence.",
    ]


def errors(result: Result) -> list[str]:
    return list(dict.fromkeys(error for run in (result, *result.rivals) for error in run.errors))


def floor_note(axis: AxisResult) -> str:
    return (
        f"{axis.name} scored {_under_floor(axis)} in {listed(axis.floor_cases, 10)}. "
        "A second judging agreed, and base has no such output there."
    )


def outcomes_note(axis: AxisResult) -> str:
    sides = [
        f"{side} {counts.passed} pass, {counts.capped} capped, {counts.failed} fail"
        for side, counts in sorted(axis.outcomes.items())
    ]
    new = f" New at head: {listed(axis.new_findings, 10)}." if axis.new_findings else ""
    return f"{axis.name}: {'; '.join(sides)}.{new}"


def axis_notes(result: Result) -> list[str]:
    floors = [floor_note(axis) for axis in result.axes if axis.floor_cases]
    return floors + [outcomes_note(axis) for axis in result.axes if axis.outcomes]


def waiver_note(result: Result, waiver: Waiver) -> str:
    if not lifts_anything(waiver, result):
        return f"{waiver.by} waived `{waiver.axis}` in an earlier result. That lifts nothing that has come up since."
    lifted = [axis for axis in with_status(result, "waived") if axis.name in lifted_axes(waiver)]
    falls = f", where {listed([fall(axis) for axis in lifted], 5)}" if lifted else ""
    return f"{waiver.by} waived `{waiver.axis}`{falls}. Reason: {waiver.reason}"


def waiver_notes(result: Result) -> list[str]:
    return [waiver_note(result, waiver) for waiver in result.waivers]


def doubt_note(result: Result) -> str:
    return (
        f"The waiver is recorded. Sampling had stopped at the block, so {_names(axes_in_doubt(result), 10)} not "
        "settled yet, and the status stays pending until another run has done that."
    )


def ungated_notes(result: Result) -> list[str]:
    notes = []
    for reason, words in _UNGATED.items():
        if cases := [case.id for case in result.cases if case.ungated_because == reason]:
            notes.append(f"{words}, so measured at head but not gated until merged: {listed(cases, 20)}.")
    return notes + [
        f"The {row.kind} {row.name} waits ungraded until {row.file} holds “{row.text}”." for row in result.waiting
    ]


def failure_notes(result: Result) -> list[str]:
    return [f"{failure.case} at {failure.side}: {failure.reason}" for failure in result.failures]


def _total_spend(result: Result) -> Spend:
    """Each generator of a bake-off has its own bill."""
    bills = [run.spend for run in (result, *result.rivals)]
    columns = {name: [getattr(bill, name) for bill in bills] for name in Spend.model_fields}
    return Spend(**{name: None if None in values else sum(values) for name, values in columns.items()})


def spend(result: Result) -> str:
    paid = _total_spend(result)
    cost = "cost unknown" if paid.cost is None else money(paid.cost)
    waves = f" in {count(paid.waves, 'wave')}" if paid.waves else ""
    words = f"This run: {count(paid.calls, 'model call')}{waves}, {cost}, {duration(paid.seconds)}."
    if paid.stored_calls:
        worth = "of unknown cost" if paid.stored_cost is None else f"worth {money(paid.stored_cost)}"
        words += f" The store saved {count(paid.stored_calls, 'call')} {worth}."
    return words


SIDE_HEADER = ["", "Commit", "Prompt hash", "Model", "Outputs", "Tokens in", "Tokens out", "Cost", "Latency"]
PER_OUTPUT = "Tokens, cost and latency are means for writing one output."


def usage_cells(usage: Usage | None) -> list[str]:
    if usage is None:
        return [NONE] * 4
    return [f"{usage.input_tokens:,.0f}", f"{usage.output_tokens:,.0f}", money(usage.cost), duration(usage.seconds)]


def usage(used: Usage) -> str:
    read, written, cost, seconds = usage_cells(used)
    return f"{read} tokens in, {written} out, {'cost unknown' if used.cost is None else cost}, {seconds}"


def _side_row(label: str, side: Side) -> list[str]:
    commit = side.commit[:12] + (" + uncommitted edits" if side.dirty else "")
    prompt = (side.prompt_sha or NONE)[:12]
    return [label, commit, prompt, side.model or NONE, f"{side.samples:,}", *usage_cells(side.usage)]


def sides(result: Result) -> list[tuple[str, Side]]:
    named = [("Base", result.base), ("Head", result.head), *(("Head", rival.head) for rival in result.rivals)]
    return [(label, side) for label, side in named if side]


def side_rows(result: Result) -> list[list[str]]:
    rows = [_side_row(label, side) for label, side in sides(result)]
    if result.base and result.head and (old := result.base.usage) and (new := result.head.usage):
        fields = ("input_tokens", "output_tokens", "cost", "seconds")
        rows.append(["Change", "", "", "", "", *(change(getattr(old, name), getattr(new, name)) for name in fields)])
    return rows


def ruler(result: Result) -> str:
    parts = [
        f"Config `{result.config}`",
        f"judge `{result.judge}`" if result.judge else "",
        f"ruler hash `{result.ruler_sha[:12]}`" if result.ruler_sha else "",
        count(len(result.cases), "case") if result.cases else "",
    ]
    return ", ".join(filter(None, parts)) + "."


def bake_off(result: Result) -> list[list[str]]:
    """A header and rows, with one column for each generator."""
    runs = [(run, run.head) for run in (result, *result.rivals) if run.head]
    means = [{axis.name: axis.head for axis in run.axes} for run, _ in runs]
    used = [usage_cells(head.usage) for _, head in runs]
    names = dict.fromkeys(name for run in means for name in run)
    return [
        ["Axis", *(head.model or NONE for _, head in runs)],
        *([name, *(mean(run.get(name)) for run in means)] for name in names),
        ["Overall", *(mean(head.overall) for _, head in runs)],
        ["Variety", *(mean(run.variety.head.score if run.variety else None) for run, _ in runs)],
        *([f"{label} per output", *cells] for label, *cells in zip(SIDE_HEADER[-4:], *used, strict=True) if runs),
    ]
