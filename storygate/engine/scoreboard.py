"""Turns the evidence into the rows of a result."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from storygate.decide.rule import mean, mean_of_cases, over_limit
from storygate.decide.stopping import Cell, Series, assess
from storygate.engine.evidence import Evidence
from storygate.engine.pool import Pool
from storygate.graders.grader import CAPPED, FAILED, PASSED
from storygate.result import AxisResult, CaseScores, Outcomes, Output, SideName, Usage
from storygate.suite.config import VARIETY, Axis


def axis_results(evidence: Evidence) -> list[AxisResult]:
    """Worst first: what blocks, then by the size of the fall."""
    ruler = evidence.comparison.ruler
    series = dict(zip(ruler.axes, evidence.series(ruler.axes), strict=True)) if evidence.pairs else {}
    rows = [_row(evidence, name, axis, series.get(name), None) for name, axis in ruler.axes.items()]
    rows += [_row(evidence, name, axis, None, "added") for name, axis in ruler.added.items()]
    rows += [_row(evidence, name, axis, None, "newly_taught") for name, axis in ruler.newly_taught.items()]
    if variety := evidence.sets.series():
        rows.append(AxisResult(name=VARIETY, kind="variety", **_compared(variety) | {"worse": 0, "better": 0}))
    return sorted(filter(None, rows), key=lambda row: (row.status != "regressed", row.delta or 0))


def _compared(series: Series) -> dict[str, Any]:
    base, head = mean_of_cases(cell.base for cell in series.cells), mean_of_cases(cell.head for cell in series.cells)
    deltas = [mean(cell.head) - mean(cell.base) for cell in series.cells]
    assessment, over = assess(series), over_limit(base, head, series.max_drop)
    return {
        "base": float(base),
        "head": float(head),
        "delta": float(head - base),
        "margin": assessment.margin,
        "settled": assessment.settled,
        "max_drop": series.max_drop,
        "over_limit": over,
        "status": "regressed" if over else "ok",
        "worse": sum(delta < 0 for delta in deltas),
        "better": sum(delta > 0 for delta in deltas),
    }


def _row(evidence: Evidence, name: str, axis: Axis, series: Series | None, ungated: str | None) -> AxisResult | None:
    comparison = evidence.comparison

    def column(pool: Pool) -> list[float]:
        if not ungated:
            return pool.column(name)
        return [output.grades[name].score for output in pool.outputs.values() if name in output.grades]

    base, head = (
        {pool.case.id: scores for pool in evidence.pools.get(side, []) if (scores := column(pool))}
        for side in ("base", "head")
    )
    if not head:
        return None
    max_drop = comparison.config.max_drop(axis)
    if series is None and (both := [case for case in head if case in base]):
        series = Series([Cell(base[case], head[case]) for case in both], max_drop, axis.kind == "checks")
    alone = {"base": None, "head": float(mean_of_cases(head.values())), "delta": None, "max_drop": max_drop}
    fields: dict[str, Any] = _compared(series) if series else alone | {"status": "ok"}
    if not ungated and (floor_cases := evidence.floor_cases(name)):
        fields |= {"floor_cases": floor_cases, "status": "regressed", "settled": True}
    no_baseline = "no_baseline" if comparison.compares and not comparison.base else None
    if because := ungated or no_baseline or ("configured" if axis.advisory else None):
        fields |= {"status": "advisory", "advisory_because": because}
    if axis.kind == "checks":
        sides: dict[SideName, dict[str, list[float]]] = {"base": base, "head": head}
        fields["outcomes"] = {side: _outcomes(cases) for side, cases in sides.items() if cases}
        fields["new_findings"] = sorted(_findings(evidence, "head", name) - _findings(evidence, "base", name))
    cases = {
        case: CaseScores(base=fmean(base[case]) if case in base else None, head=fmean(head[case])) for case in head
    }
    return AxisResult(name=name, kind=axis.kind, floor=axis.floor, cases=cases, **fields)


def _outcomes(cases: dict[str, list[float]]) -> Outcomes:
    counts = Counter(score for scores in cases.values() for score in scores)
    return Outcomes(passed=counts[PASSED], capped=counts[CAPPED], failed=counts[FAILED])


def _findings(evidence: Evidence, side: SideName, axis: str) -> set[str]:
    outputs = (output for pool in evidence.pools.get(side, []) for output in pool.outputs.values())
    return {finding.name for output in outputs if axis in output.grades for finding in output.grades[axis].findings}


def mean_usage(outputs: Sequence[Output]) -> Usage | None:
    if not outputs:
        return None
    columns = {name: [getattr(output.usage, name) for output in outputs] for name in Usage.model_fields}
    return Usage.model_validate({name: None if None in values else fmean(values) for name, values in columns.items()})
