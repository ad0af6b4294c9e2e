"""Turns the ledger into the rows of a result."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from storygate.decide.evidence import Evidence
from storygate.decide.policy import CUT_OFF, Limit, Policy
from storygate.decide.rule import mean, mean_of_cases, over_limit
from storygate.decide.stopping import Cell, Series, assess
from storygate.engine.comparison import Comparison, limit_of
from storygate.engine.sampler import Sampler
from storygate.graders.grader import CAPPED, FAILED, PASSED
from storygate.result import VARIETY, AxisResult, CaseScores, Outcomes
from storygate.suite.config import Axis

ScoresByCase = Mapping[str, list[float]]


class Scoreboard:
    def __init__(self, comparison: Comparison, sampler: Sampler, policy: Policy) -> None:
        self._comparison, self._sampler, self._policy = comparison, sampler, policy
        self._evidence = Evidence(sampler.ledger, policy) if policy.base else None
        self._cases = self._evidence.cases if self._evidence else policy.cases

    def rows(self) -> list[AxisResult]:
        """Worst first: what blocks, then by the size of the fall."""
        ruler = self._comparison.ruler
        rows = [self._row(name, axis) for name, axis in ruler.axes.items()]
        rows += [self._row(name, axis, ungated="added") for name, axis in ruler.added.items()]
        rows += [self._row(name, axis, ungated="newly_taught") for name, axis in ruler.newly_taught.items()]
        rows += [self._variety_row(), self._cut_off_row()]
        return sorted(filter(None, rows), key=lambda row: (row.status != "regressed", row.delta or 0))

    def _row(self, name: str, axis: Axis, ungated: str | None = None) -> AxisResult | None:
        comparison, policy = self._comparison, self._policy
        base, head = (self._scores(variant, name, in_ledger=not ungated) for variant in (policy.base, policy.head))
        if not head:
            return None
        limit = limit_of(axis, comparison.config)
        if self._evidence and not ungated:
            fields = _compared(self._evidence.series(name, limit))
            if floor_cases := self._evidence.floor_cases(name, limit):
                fields |= {"floor_cases": floor_cases, "status": "regressed", "settled": True}
        else:
            fields = _as_far_as_paired(base, head, limit)
        no_baseline = "no_baseline" if comparison.compares and not comparison.has_baseline else None
        if because := ungated or no_baseline or ("configured" if axis.advisory else None):
            fields |= {"status": "advisory", "advisory_because": because}
        if axis.kind == "checks":
            fields["outcomes"] = {side: _outcomes(cases) for side, cases in (("base", base), ("head", head)) if cases}
            fields["new_findings"] = sorted(self._findings(policy.head, name) - self._findings(policy.base, name))
        return AxisResult(name=name, kind=axis.kind, floor=axis.floor, cases=_case_scores(base, head), **fields)

    def _variety_row(self) -> AxisResult | None:
        if not self._evidence or not (series := self._evidence.variety_series()):
            return None
        return AxisResult(name=VARIETY, kind="variety", **_compared(series) | {"worse": 0, "better": 0})

    def _cut_off_row(self) -> AxisResult | None:
        """A tripwire, so it has a row only when it trips."""
        if not self._evidence or not self._policy.limits or not self._evidence.cut_offs_lean_to_head():
            return None
        scored = self._sampler.ledger.scored
        base, head = (
            {case: [float(FAILED if one.cut_off else PASSED) for one in scored(variant, case)] for case in self._cases}
            for variant in self._policy.variants
        )
        fields = _as_far_as_paired(base, head, Limit(0, pass_fail=True)) | {"status": "regressed", "settled": True}
        outcomes = {"base": _outcomes(base), "head": _outcomes(head)}
        return AxisResult(
            name=CUT_OFF, kind="cut_off", cases=_case_scores(base, head), **fields | {"outcomes": outcomes}
        )

    def _scores(self, variant: str | None, axis: str, *, in_ledger: bool) -> ScoresByCase:
        """The ledger has the ruler's axes. New ones are only among the grades of this run's samples."""
        if variant is None:
            return {}

        def of_case(case: str) -> list[float]:
            if in_ledger:
                return self._sampler.ledger.scores(variant, case, axis)
            return [
                one.grades[axis].score for one in self._sampler.samples(variant, case).values() if axis in one.grades
            ]

        return {
            case: scores for case in (self._cases if in_ledger else self._policy.cases) if (scores := of_case(case))
        }

    def _findings(self, variant: str | None, axis: str) -> set[str]:
        if variant is None:
            return set()
        samples = (sample for case in self._cases for sample in self._sampler.samples(variant, case).values())
        return {finding.name for sample in samples if axis in sample.grades for finding in sample.grades[axis].findings}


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


def _as_far_as_paired(base: ScoresByCase, head: ScoresByCase, limit: Limit) -> dict[str, Any]:
    """A comparison over the cases that both sides have, or else head's mean alone."""
    if cells := [Cell(base[case], head[case]) for case in head if case in base]:
        return _compared(Series(cells, limit.for_cases(len(cells)), limit.pass_fail))
    alone = float(mean_of_cases(head.values()))
    return {"base": None, "head": alone, "delta": None, "max_drop": limit.for_cases(len(head)), "status": "ok"}


def _case_scores(base: ScoresByCase, head: ScoresByCase) -> dict[str, CaseScores]:
    return {case: CaseScores(base=fmean(base[case]) if case in base else None, head=fmean(head[case])) for case in head}


def _outcomes(cases: ScoresByCase) -> Outcomes:
    counts = Counter(score for scores in cases.values() for score in scores)
    return Outcomes(passed=counts[PASSED], capped=counts[CAPPED], failed=counts[FAILED])
