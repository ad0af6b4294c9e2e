"""Picks what a reader should look at: the worst pairs, the new findings, the clusters."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest

from storygate.report.figures import score
from storygate.result import AxisResult, Finding, Grade, Output, Result, SideName, VarietyResult


@dataclass(frozen=True)
class Pair:
    axis: AxisResult
    case: str
    base: Output | None
    head: Output


@dataclass(frozen=True)
class Cluster:
    cases: list[str]
    standing: str  # against base; empty when there is no base
    openings: list[tuple[str, str]]


def outputs_by_case(result: Result) -> defaultdict[tuple[str, SideName], list[Output]]:
    grouped: defaultdict[tuple[str, SideName], list[Output]] = defaultdict(list)
    for output in sorted(result.outputs, key=lambda output: output.number):
        grouped[output.case, output.side].append(output)
    return grouped


def case_ids(result: Result) -> list[str]:
    return list(dict.fromkeys([case.id for case in result.cases] + [output.case for output in result.outputs]))


def worst_cases(axis: AxisResult) -> list[str]:
    """The cases that tripped the floor, then those that fell. With no baseline, those that score lowest."""
    changes = {
        case: scores.head - (5 if scores.base is None else scores.base)
        for case, scores in axis.cases.items()
        if scores.head is not None and (scores.base is None) == (axis.base is None)
    }
    fallen = sorted((case for case in changes if changes[case] < 0), key=changes.__getitem__)
    return list(dict.fromkeys(axis.floor_cases + fallen))


def _pair(axis: AxisResult, case: str, bases: list[Output], heads: list[Output]) -> Pair | None:
    """Head's lowest output, beside a typical one of base's: base's best would overstate the fall."""

    def points(output: Output) -> float:
        return output.grades[axis.name].score

    bases, heads = ([output for output in side if axis.name in output.grades] for side in (bases, heads))
    if not heads:
        return None
    typical = sorted(bases, key=points)[len(bases) // 2] if bases else None
    return Pair(axis, case, typical, min(heads, key=points))


def worst_pairs(result: Result, most: int) -> list[Pair]:
    """One pair a case, taken in turn from each axis that fell."""
    axes = (
        [axis for axis in result.axes if axis.status in ("regressed", "waived") and axis.cases]
        or [axis for axis in result.axes if axis.delta is not None and axis.delta < 0]
        or [axis for axis in result.axes if axis.base is None]
    )
    outputs = outputs_by_case(result)
    pairs: dict[str, Pair] = {}
    for cases in zip_longest(*map(worst_cases, axes)):
        for axis, case in zip(axes, cases, strict=True):
            if len(pairs) == most:
                return list(pairs.values())
            if case not in pairs and (pair := _pair(axis, case, outputs[case, "base"], outputs[case, "head"])):
                pairs[case] = pair
    return list(pairs.values())


def finding_note(finding: Finding) -> str:
    line = "" if finding.line is None else f"line {finding.line}"
    place = ", ".join(filter(None, [finding.file, line]))
    what = "Failed check" if finding.kind == "check" else "Trap"
    return f"{what} {finding.name}{f' ({place})' if place else ''}: {finding.reason}"


def reasons(grade: Grade) -> list[str]:
    """A grade with findings is explained by them."""
    return [finding_note(finding) for finding in grade.findings] or ([grade.reason] if grade.reason else [])


def head_findings(result: Result) -> list[tuple[AxisResult, Finding, list[str]]]:
    """One example of each check and trap that fails at head, with its cases. The new ones come first."""
    axes = {axis.name: axis for axis in result.axes}
    found: dict[tuple[str, str], tuple[Finding, dict[str, None]]] = {}
    for output in result.outputs:
        for name, grade in output.grades.items():
            if output.side == "head" and name in axes:
                for finding in grade.findings:
                    found.setdefault((name, finding.name), (finding, {}))[1][output.case] = None
    rows = [(axes[name], finding, list(cases)) for (name, _), (finding, cases) in found.items()]
    return sorted(rows, key=lambda row: row[1].name not in row[0].new_findings)


def variety_scores(variety: VarietyResult) -> str:
    before = f"{score(variety.base.score)} → " if variety.base else ""
    return f"{before}{score(variety.head.score)} of 5"


def _standing(cases: list[str], variety: VarietyResult) -> str:
    if variety.base is None:
        return ""
    shared = max((len(set(cases).intersection(cluster)) for cluster in variety.base.clusters), default=0)
    if shared == len(set(cases)):
        return "Already in base"
    return f"New, grown from {shared} in base" if shared > 1 else "New"


def clusters(variety: VarietyResult) -> list[Cluster]:
    openings = variety.head.openings
    found = [
        Cluster(cases, _standing(cases, variety), [(case, openings[case]) for case in cases if case in openings])
        for cases in variety.head.clusters
    ]
    return sorted(found, key=lambda cluster: not cluster.standing.startswith("New"))


def case_scores(axis: AxisResult, case: str) -> str:
    scores = axis.cases.get(case)
    if scores is None:
        return score(None)
    return score(scores.head) if scores.base is None else f"{score(scores.base)} → {score(scores.head)}"
