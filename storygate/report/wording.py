"""What a result says below its verdict, in plain text. Every format uses these words and does its own escaping."""

from storygate.decide.waivers import lifted_axes, lifts_anything
from storygate.plain_text import count, listed
from storygate.report.figures import NONE, change, duration, figures, is_rate, mean, money, percent
from storygate.report.verdict import fall, gates_variety, on_reached_cases, only_checks, under_floor, with_status
from storygate.result import AxisResult, Notice, Result, Side, Spend, Usage, Waiver

# Warnings of these kinds are about the suite, so they come again on every run, whatever the change.
_STANDING_ADVICE = ("same_family", "unknown_price", "floating_alias", "retirement", "store", "watch")
_ADVISORY = {
    None: "Advisory",
    "configured": "Advisory",
    "added": "Advisory: new axis, gates once merged",
    "newly_taught": "Advisory: newly taught, gates once merged",
    "no_baseline": "Advisory: no baseline",
}
_UNGATED = {"added": "Added by this change", "newly_taught": "Newly taught by this change"}


def status(axis: AxisResult) -> str:
    if axis.status == "advisory":
        return _ADVISORY[axis.advisory_because] + (", past its limit" if axis.over_limit else "")
    words = {"ok": "OK", "regressed": "Regressed", "waived": "Waived"}[axis.status]
    if axis.kind == "cut_off":
        return f"{words}, outputs cut off"
    doubt = ", not settled" if axis.unfinished else "" if axis.settled else ", close call"
    return words + (f", {under_floor(axis)}" if axis.floor_cases else "") + doubt


def axis_header(result: Result) -> list[str]:
    if result.command == "eval":
        return ["Axis", "Mean"]
    return ["Axis", "Base", "Head", "Delta", "95% margin", "Limit", "Worse / better", "Status"]


def axis_cells(result: Result, axis: AxisResult) -> list[str]:
    shown = figures(axis)
    if result.command == "eval":
        return [axis.name, shown.head]
    cases = NONE if axis.base is None or axis.kind in ("variety", "cut_off") else f"{axis.worse} / {axis.better}"
    return [axis.name, shown.base, shown.head, shown.delta, shown.margin, shown.limit, cases, status(axis)]


def legend(result: Result) -> str:
    """How to read the table."""
    sentences = []
    if reached := on_reached_cases(result):
        sentences.append(f"The means are taken{reached}.")
    if not all(is_rate(axis) for axis in result.axes):
        sentences.append("Scores run from 1 to 5.")
    if any(axis.kind == "checks" for axis in result.axes):
        sentences.append("A percentage is the share of outputs that pass, with each case weighing the same.")
    if any(counts.capped for axis in result.axes for counts in axis.outcomes.values()):
        sentences.append("An output that a trap capped counts as half a pass.")
    if any(axis.base is not None for axis in result.axes):
        sentences.append("Worse / better counts cases.")
    return " ".join([*sentences, _overall(result)]).strip()


def overall_level(result: Result, value: float | None) -> str:
    return percent(value) if value is not None and only_checks(result) else mean(value)


def _overall(result: Result) -> str:
    if not result.head or result.head.overall is None or result.command == "eval" or len(result.axes) < 2:
        return ""
    levels = [overall_level(result, side.overall) for side in (result.base, result.head) if side and side.overall]
    return f"Overall mean {' → '.join(levels)}, which decides nothing."


def _notices(result: Result) -> list[Notice]:
    """Those of every generator of a bake-off."""
    notices = [notice for run in (result, *result.rivals) for notice in run.warnings]
    if result.verdict == "error" and result.errors and not result.axes:
        # The run stopped, so nothing was replaced, and the error has its own count.
        return [notice for notice in notices if notice.kind != "unscored"]
    return notices


def _is_standing(result: Result, notice: Notice) -> bool:
    # A pattern that watches nothing may be the very reason for a skip.
    return notice.kind in _STANDING_ADVICE and not (notice.kind == "watch" and result.verdict == "skipped")


def standing_advice(result: Result) -> list[str]:
    return list(dict.fromkeys(notice.message for notice in _notices(result) if _is_standing(result, notice)))


def standing_advice_title(result: Result) -> str:
    return f"{count(len(standing_advice(result)), 'note')} on this suite's setup"


def warnings(result: Result) -> list[str]:
    """What bears on this verdict: the engine's warnings, then the close calls."""
    given = dict.fromkeys(notice.message for notice in _notices(result) if not _is_standing(result, notice))
    decided = [axis for axis in with_status(result, "ok", "regressed") if not axis.unfinished]
    close = [axis for axis in decided if not axis.settled and axis.delta is not None]
    if not close:
        return list(given)
    falls = listed([f"{axis.name} ({figures(axis).delta}, limit {figures(axis).limit})" for axis in close], 10)
    return [
        *given,
        f"Close call on {falls}. The true change could be on either side of the limit, "
        "so the means decided. A rerun adds evidence.",
    ]


def errors(result: Result) -> list[str]:
    return list(dict.fromkeys(error for run in (result, *result.rivals) for error in run.errors))


def floor_note(axis: AxisResult) -> str:
    return (
        f"{axis.name} scored {under_floor(axis)} in {listed(axis.floor_cases, 10)}. "
        "A second judging agreed, and base's outputs there don't excuse it."
    )


def outcomes_note(axis: AxisResult) -> str:
    any_capped = any(counts.capped for counts in axis.outcomes.values())
    sides = [
        f"{side} {counts.passed:,} pass, {f'{counts.capped:,} capped, ' if any_capped else ''}{counts.failed:,} fail"
        for side, counts in sorted(axis.outcomes.items())
    ]
    new = f" New at head: {listed(axis.new_findings, 10)}." if axis.new_findings else ""
    return f"Outputs on {axis.name}: {'; '.join(sides)}.{new}"


def cut_off_note(axis: AxisResult) -> str:
    return (
        f"{axis.name} is a tripwire, and has no limit: {fall(axis)}. "
        "An output is cut off when the model reaches its token limit before it has finished."
    )


def axis_notes(result: Result) -> list[str]:
    return [
        *(cut_off_note(axis) for axis in result.axes if axis.kind == "cut_off"),
        *(floor_note(axis) for axis in result.axes if axis.floor_cases),
        *(outcomes_note(axis) for axis in result.axes if axis.outcomes and axis.kind == "checks"),
    ]


def variety_scope(result: Result) -> str:
    """Whether variety gates, and how many cases it was read from."""
    sentences = []
    if gates_variety(result):
        limit = next(figures(axis).limit for axis in result.axes if axis.kind == "variety")
        sentences.append(f"Variety gates, with a limit of {limit}.")
    elif result.command == "check":
        sentences.append("Variety informs, and does not gate.")
    if result.variety and (read := len(result.variety.head.openings)):
        total = max(read, len(result.cases))
        sentences.append(f"The judge read the openings of {read:,} of {count(total, 'case')}.")
    return " ".join(sentences)


def waiver_note(result: Result, waiver: Waiver) -> str:
    if not lifts_anything(waiver, result):
        return f"{waiver.by} waived `{waiver.axis}` in an earlier result. That lifts nothing that has come up since."
    lifted = [axis for axis in with_status(result, "waived") if axis.name in lifted_axes(waiver)]
    falls = f", where {listed([fall(axis) for axis in lifted], 5)}" if lifted else ""
    return f"{waiver.by} waived `{waiver.axis}`{falls}. Reason: {waiver.reason}"


def waiver_notes(result: Result) -> list[str]:
    return [waiver_note(result, waiver) for waiver in result.waivers]


def ungated_notes(result: Result) -> list[str]:
    notes = []
    for reason, words in _UNGATED.items():
        if cases := [case.id for case in result.cases if case.ungated_because == reason]:
            notes.append(f"{words}, so measured at head but not gated until merged: {listed(cases, 20)}.")
    return notes + [
        f"The {row.kind} {row.name} waits ungraded until {row.file} holds “{row.text}”." for row in result.waiting
    ]


def failure_notes(result: Result) -> list[str]:
    """Each reason once, with the cases that met it. One that an error has told in full is left out."""
    cases: dict[tuple[str, str], dict[str, None]] = {}
    for failure in result.failures:
        cases.setdefault((failure.side, failure.reason), {})[failure.case] = None
    return [
        f"{listed(list(names), 10)} at {side}: {reason}"
        for (side, reason), names in cases.items()
        if not any(all(part in error for part in (reason.rstrip("."), side, *names)) for error in result.errors)
    ]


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
