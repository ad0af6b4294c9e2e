"""The verdict in one line, and what one axis's row adds up to."""

from storygate.decide.waivers import axes_in_doubt, lifts_anything
from storygate.plain_text import clip, count, listed, one_line
from storygate.report.figures import exact, figures, mean, percent, score
from storygate.result import AxisResult, Result

_LONGEST_HEADLINE = 400
_VARIETY_COLLAPSE = 1.5


def headline(result: Result) -> str:
    """A skip's reason is never cut: it is the evidence for that verdict."""
    if result.verdict == "skipped":
        return one_line(f"Skipped: {skip_reason(result)}")
    return one_line(clip(_headline(result), _LONGEST_HEADLINE)) + _collapse_aside(result)


def skip_reason(result: Result) -> str:
    return result.skipped_because or "no prompt changed"


def _headline(result: Result) -> str:
    if result.command == "eval":
        return _evaluated(result)
    if result.verdict == "error":
        return "Error: the gate could not check this change, so it does not pass"
    if in_doubt := axes_in_doubt(result):
        waived = names_are(with_status(result, "waived"), 3)
        return f"Pending: {waived} waived, but {names_are(in_doubt, 3)} still in doubt"
    if result.verdict == "blocked":
        return f"Blocked: {_worst(result, with_status(result, 'regressed'))}"
    if result.verdict == "waived":
        authors = (waiver.by for waiver in result.waivers if lifts_anything(waiver, result))
        people = listed(list(dict.fromkeys(authors)), 2)
        worst = _worst(result, with_status(result, "waived", "regressed"))
        return f"Waived{' by ' + people if people else ''}: {worst}"
    return f"Passed: {_passed(result)}"


def names_are(axes: list[AxisResult], most: int) -> str:
    return f"{listed([axis.name for axis in axes], most)} {'is' if len(axes) == 1 else 'are'}"


def with_status(result: Result, *statuses: str) -> list[AxisResult]:
    return [axis for axis in result.axes if axis.status in statuses]


def only_checks(result: Result) -> bool:
    return {axis.kind for axis in result.axes} - {"cut_off"} == {"checks"}


def on_reached_cases(result: Result) -> str:
    """The end of a sentence. It is empty when the change reaches every gated case."""
    reach = result.count_reach()
    if reach.reached == reach.gated:
        return ""
    return f" on the {reach.reached:,} of {reach.gated:,} cases that this change reaches"


def _evaluated(result: Result) -> str:
    if result.verdict == "error" or not result.head:
        return "Error: the evaluation could not be completed"
    if result.rivals:
        return f"Evaluated: {len(result.rivals) + 1} generators on {count(len(result.cases), 'case')}"
    overall = result.head.overall
    level = f"{percent(overall)} pass" if overall and only_checks(result) else f"{mean(overall)} of 5"
    return f"Evaluated: {level} overall, from {count(result.head.samples, 'output')}"


def _worst(result: Result, axes: list[AxisResult]) -> str:
    if not axes:
        return "the gate could not check this change"
    others = f"; {count(len(axes) - 1, 'more axis', 'more axes')} regressed" if axes[1:] else ""
    return fall_on_reached_cases(result, axes[0]) + ("" if axes[0].settled else ", a close call") + others


def _passed(result: Result) -> str:
    if all(axis.base is None for axis in result.axes):
        return "there is no baseline to compare with"
    gated = [axis for axis in with_status(result, "ok") if axis.delta is not None]
    if not gated:
        return "every axis is advisory"
    none = "no axis" if len(gated) == len(result.axes) and not variety_collapse(result) else "no gated axis"
    ending = on_reached_cases(result) + ("" if all(axis.settled for axis in gated) else ", with a close call")
    fallen = [axis for axis in gated if figures(axis).delta.startswith("−")]
    if not fallen:
        return f"{none} fell{ending}"
    if variety_collapse(result):  # which matters more, and needs the room
        return f"{none} fell past its limit{ending}"
    nearest = min(fallen, key=lambda axis: axis.max_drop + (axis.delta or 0))
    return f"{none} fell past its limit{ending}. Nearest: {fall(nearest)}"


def gates_variety(result: Result) -> bool:
    return any(axis.kind == "variety" and axis.status != "advisory" for axis in result.axes)


def variety_collapse(result: Result) -> tuple[float, float] | None:
    """Base's and head's variety, when it fell far and can't block."""
    if gates_variety(result):
        return None
    scores = [(axis.base, axis.head) for axis in result.axes if axis.kind == "variety" and axis.base is not None]
    if not scores and result.variety and result.variety.base:
        scores = [(result.variety.base.score, result.variety.head.score)]
    return next(((base, head) for base, head in scores if round(base - head, 9) > _VARIETY_COLLAPSE), None)


def _collapse_aside(result: Result) -> str:
    if not (collapse := variety_collapse(result)):
        return ""
    base, head = collapse
    return f". {'But' if result.verdict == 'passed' else 'Also,'} variety fell from {score(base)} to {score(head)}"


def fall_on_reached_cases(result: Result, axis: AxisResult) -> str:
    tripped = axis.kind == "cut_off" or (axis.floor_cases and not axis.over_limit)
    is_mean_of_cases = axis.kind != "variety" and axis.delta is not None and not tripped
    return fall(axis) + (on_reached_cases(result) if is_mean_of_cases else "")


def fall(axis: AxisResult) -> str:
    if axis.kind == "cut_off":
        return f"{share_cut_off(axis.head)} of head's outputs are cut off, against {share_cut_off(axis.base)} of base's"
    if axis.floor_cases and not axis.over_limit:
        return f"{axis.name} scored {under_floor(axis)} in {count(len(axis.floor_cases), 'case')}"
    if axis.delta is None:
        return f"{axis.name} has no baseline"
    shown = figures(axis)
    verb = "fell" if axis.delta < 0 else "rose" if axis.delta > 0 else "moved"
    if axis.kind == "checks":
        return f"{axis.name} {verb} from {shown.base} to {shown.head}, by {shown.drop} (limit {shown.limit})"
    return f"{axis.name} {verb} by {shown.drop} (limit {shown.limit})"


def share_cut_off(tripwire_mean: float | None) -> str:
    """The row scores a whole output 5 and one that is cut off 1, so the scale is turned round."""
    return percent(1 if tripwire_mean is None else round(6 - tripwire_mean, 9))


def under_floor(axis: AxisResult) -> str:
    return "under its floor" + ("" if axis.floor is None else f" of {exact(axis.floor)}")
