"""Everything that report.html shows, worked out ahead so that its template only lays it out."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from storygate.report import highlights, wording
from storygate.report.chart import delta_chart, mean_chart
from storygate.report.figures import score
from storygate.report.text import listed
from storygate.result import SIDES, AxisResult, Output, Result


@dataclass(frozen=True)
class Chip:
    """How one case did on one axis."""

    axis: str
    scores: str
    trend: str


@dataclass(frozen=True)
class CaseView:
    id: str
    ranks: dict[str, float]
    chips: list[Chip]
    fields: dict[str, str]
    columns: list[tuple[str, list[Output]]]


def _rank(axis: AxisResult, case: str) -> float | None:
    """Lower is worse: the change where there is a baseline, or else the score."""
    scores = axis.cases.get(case)
    if scores is None or scores.head is None:
        return None
    if axis.base is None:
        return scores.head
    if scores.base is None:
        return None
    return round(scores.head - scores.base - (10 if case in axis.floor_cases else 0), 4)


def _chip(axis: AxisResult, case: str, rank: float | None) -> Chip:
    trend = "alone" if rank is None or axis.base is None else "worse" if rank < 0 else "better" if rank else "same"
    return Chip(axis.name, highlights.case_scores(axis, case), trend)


def _worst_first(result: Result, ranks: dict[str, dict[str, float]]) -> list[str]:
    """By the axes that decided, then by every axis that has a baseline, then by all."""
    groups = [
        {axis.name for axis in wording.with_status(result, "regressed", "waived")},
        {axis.name for axis in result.axes if axis.base is not None},
        {axis.name for axis in result.axes},
    ]
    return sorted(ranks, key=lambda case: [sum(ranks[case].get(name, 0) for name in names) for names in groups])


def _cases(result: Result) -> Iterator[CaseView]:
    runs = (result, *result.rivals)
    if result.command == "eval":
        sources = [(run.head.model or "Output", highlights.outputs_by_case(run), SIDES[1]) for run in runs if run.head]
    else:
        grouped = highlights.outputs_by_case(result)
        shown = {output.side for output in result.outputs}
        sources = [(side.title(), grouped, side) for side in SIDES if side in shown]
    fields = {case.id: case.fields for case in result.cases}
    ranks = {
        case: {axis.name: rank for axis in result.axes if (rank := _rank(axis, case)) is not None}
        for case in highlights.case_ids(result)
    }
    for case in _worst_first(result, ranks):
        yield CaseView(
            id=case,
            ranks=ranks[case],
            chips=[_chip(axis, case, ranks[case].get(axis.name)) for axis in result.axes if case in axis.cases],
            fields={
                name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                for name, value in fields.get(case, {}).items()
                if name != "id"
            },
            columns=[(label, sorted(outputs[case, side], key=_total)) for label, outputs, side in sources],
        )


def _total(output: Output) -> float:
    return sum(grade.score for grade in output.grades.values())


def view(result: Result) -> dict[str, object]:
    compared = any(axis.delta is not None for axis in result.axes)
    chart = delta_chart(result.axes) if compared else mean_chart(result.axes)
    runs = (result, *result.rivals)
    return {
        "result": result,
        "runs": runs,
        "wording": wording,
        "highlights": highlights,
        "score": score,
        "listed": listed,
        "compared": compared,
        "chart": chart,
        "axis_rows": list(zip(result.axes, chart.rows, strict=True)),
        "case_axes": [axis.name for axis in result.axes if axis.cases],
        "cases": _cases(result) if any(run.outputs for run in runs) else None,
    }
