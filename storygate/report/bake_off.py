"""Sets the generators of a bake-off beside each other."""

from collections import defaultdict

from storygate.decide.stopping import Cell, Series, assess
from storygate.report import figures, wording
from storygate.report.figures import NONE
from storygate.result import AxisResult, Result

BEST = "★"
LEGEND = f"{BEST} marks the best mean. The others show how far behind it they are, with the 95% margin of that gap."


def generators(result: Result) -> list[tuple[str, Result]]:
    """Each with a name to show."""
    runs = enumerate((result, *result.rivals), 1)
    return [((run.head and run.head.model) or f"Generator {number}", run) for number, run in runs]


def axis_of(run: Result, name: str) -> AxisResult | None:
    return next((axis for axis in run.axes if axis.name == name), None)


def is_best(value: float, values: list[float]) -> bool:
    """When all are level, none is."""
    return round(max(values) - value, 9) == 0 and round(value - min(values), 9) > 0


def table(result: Result) -> list[list[str]]:
    """A header and rows, with one column for each generator."""
    names, runs = zip(*generators(result), strict=True)
    axes = dict.fromkeys(axis.name for run in runs for axis in run.axes)
    used = [wording.usage_cells(run.head and run.head.usage) for run in runs]
    rows = [
        ["Axis", *names],
        *([axis, *_axis_cells(runs, axis)] for axis in axes),
        ["Overall", *(wording.overall_level(run, run.head and run.head.overall) for run in runs)],
        ["Variety", *(figures.mean(run.variety.head.score if run.variety else None) for run in runs)],
        *([f"{label} per output", *cells] for label, *cells in zip(wording.SIDE_HEADER[-4:], *used, strict=True)),
    ]
    return [row for row in rows if set(row[1:]) != {NONE}]


def _axis_cells(runs: tuple[Result, ...], name: str) -> list[str]:
    axes = [axis_of(run, name) for run in runs]
    means = [axis.head for axis in axes if axis]
    leader = next(run for run, axis in zip(runs, axes, strict=True) if axis and axis.head == max(means))
    cells = []
    for run, axis in zip(runs, axes, strict=True):
        if axis is None:
            cells.append(NONE)
        elif is_best(axis.head, means):
            cells.append(f"{BEST} {figures.level(axis, axis.head)}")
        elif gap := round(max(means) - axis.head, 9):
            margin = _margin(leader, run, axis)
            doubt = "" if margin is None else f" {figures.margin(axis, margin)}"
            behind = figures.distance(gap, rates=figures.is_rate(axis))
            cells.append(f"{figures.level(axis, axis.head)} (−{behind}{doubt})")
        else:
            cells.append(figures.level(axis, axis.head))
    return cells


def _margin(leader: Result, other: Result, axis: AxisResult) -> float | None:
    """Worked out as the gate does for base and head."""
    ahead, behind = _scores_by_case(leader, axis.name), _scores_by_case(other, axis.name)
    cells = [Cell(base=ahead[case], head=behind[case]) for case in ahead if case in behind]
    return assess(Series(cells, axis.max_drop, pass_fail=axis.kind == "checks")).margin if cells else None


def _scores_by_case(run: Result, axis: str) -> dict[str, list[float]]:
    scores = defaultdict(list)
    for output in run.outputs:
        if axis in output.grades:
            scores[output.case].append(output.grades[axis].score)
    return scores
