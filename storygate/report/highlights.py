"""Picks what a reader should look at: the worst pairs, the new findings, the clusters."""

import json
from collections import defaultdict
from dataclasses import dataclass
from itertools import zip_longest

from storygate.report.figures import case_level, score
from storygate.result import AxisResult, CaseResult, Finding, Grade, Output, Result, SideName, VarietyResult

EMPTY = "(empty)"
OutputsByCase = defaultdict[tuple[str, SideName], list[Output]]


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


def outputs_by_case(result: Result) -> OutputsByCase:
    grouped: OutputsByCase = defaultdict(list)
    for output in sorted(result.outputs, key=lambda output: output.number):
        grouped[output.case, output.side].append(output)
    return grouped


def case_ids(result: Result) -> list[str]:
    named = [output.case for output in result.outputs] + [failure.case for failure in result.failures]
    return list(dict.fromkeys([case.id for case in result.cases] + named))


def unreached(result: Result) -> set[str]:
    return {case.id for case in result.cases if not case.reached}


def fields_as_text(case: CaseResult) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in case.fields.items()
        if name != "id"
    }


def worst_cases(result: Result, axis: AxisResult) -> list[str]:
    """The cases that tripped the floor, then those that fell. With no baseline, those that score lowest."""
    left_out = unreached(result)
    changes = {
        case: round(scores.head - (5 if scores.base is None else scores.base), 9)
        for case, scores in axis.cases.items()
        if scores.head is not None and (scores.base is None) == (axis.base is None) and case not in left_out
    }
    fallen = sorted((case for case in changes if changes[case] < 0), key=changes.__getitem__)
    return list(dict.fromkeys(axis.floor_cases + fallen))


def grade_on(axis: AxisResult, output: Output) -> Grade | None:
    """No grader scores the tripwire, so an output's own flag stands for its grade."""
    if axis.kind == "cut_off":
        return Grade(score=1 if output.cut_off else 5)
    return output.grades.get(axis.name)


def lowest_first(axis: AxisResult, outputs: list[Output]) -> list[Output]:
    """Only those that the axis scored."""
    scored = [(grade.score, output) for output in outputs if (grade := grade_on(axis, output))]
    return [output for _, output in sorted(scored, key=lambda row: row[0])]


def typical_first(axis: AxisResult, outputs: list[Output]) -> list[Output]:
    ordered = lowest_first(axis, outputs)
    middle = len(ordered) // 2
    return ordered[middle : middle + 1] + ordered[:middle] + ordered[middle + 1 :]


def pair(axis: AxisResult, case: str, outputs: OutputsByCase) -> Pair | None:
    """Head's lowest output, beside a typical one of base's: base's best would overstate the fall."""
    bases, heads = typical_first(axis, outputs[case, "base"]), lowest_first(axis, outputs[case, "head"])
    return Pair(axis, case, bases[0] if bases else None, heads[0]) if heads else None


def worst_pairs(result: Result, most: int) -> list[Pair]:
    """One pair a case, taken in turn from each axis that fell."""
    axes = (
        [axis for axis in result.axes if axis.status in ("regressed", "waived") and axis.cases]
        or [axis for axis in result.axes if axis.delta is not None and axis.delta < 0]
        or [axis for axis in result.axes if axis.base is None]
    )
    outputs = outputs_by_case(result)
    pairs: dict[str, Pair] = {}
    for cases in zip_longest(*(worst_cases(result, axis) for axis in axes)):
        for axis, case in zip(axes, cases, strict=True):
            if len(pairs) == most:
                return list(pairs.values())
            if case not in pairs and (found := pair(axis, case, outputs)):
                pairs[case] = found
    return list(pairs.values())


def finding_note(finding: Finding, *, with_expected: bool = True) -> str:
    line = "" if finding.line is None else f"line {finding.line}"
    place = ", ".join(filter(None, [finding.file, line]))
    what = "Failed check" if finding.kind == "check" else "Trap"
    note = f"{what} {finding.name}{f' ({place})' if place else ''}: {finding.reason}"
    if with_expected and finding.expected is not None:
        return f"{note} Expected: {finding.expected.strip() or EMPTY}"
    return note


def finding_example(finding: Finding, cases: list[str]) -> str:
    """For a finding that stands for several cases, each of which may expect another value."""
    if len(cases) == 1:
        return finding_note(finding)
    return f"As in {cases[0]}: {finding_note(finding, with_expected=False)}"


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
    head = case_level(axis, scores.head) + (" whole" if axis.kind == "cut_off" else "")
    return head if scores.base is None else f"{case_level(axis, scores.base)} → {head}"
