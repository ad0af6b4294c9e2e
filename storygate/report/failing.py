"""The cases that pass a checks axis less often at head, each with one output that fails."""

from dataclasses import dataclass

from storygate.plain_text import clip, count, one_line
from storygate.report import highlights
from storygate.result import AxisResult, Finding, Output, Result

_LONGEST_FIELD = 200


@dataclass(frozen=True, kw_only=True)
class FailingCase:
    case: str
    rates: str  # at base and at head
    input: str
    output: str
    expected: str | None
    why: str

    def as_line(self, most: int | None = None) -> str:
        """`most` limits each part, so that a long input can't crowd out the rest."""
        parts = {"Input": self.input, "Output": self.output, "Expected": self.expected, "Why": self.why}
        told = [f"{label}: {clip(one_line(text), most)}" for label, text in parts.items() if text]
        return " | ".join([f"{self.case} ({self.rates})", *told])


@dataclass(frozen=True)
class NewlyFailing:
    axis: AxisResult
    cases: list[FailingCase]  # worst first

    @property
    def title(self) -> str:
        return f"{count(len(self.cases), 'case')} newly failing"

    @property
    def has_expected(self) -> bool:
        return any(case.expected for case in self.cases)


def newly_failing(result: Result) -> list[NewlyFailing]:
    outputs = highlights.outputs_by_case(result)
    fields = {case.id: highlights.fields_as_text(case) for case in result.cases}
    found = []
    for axis in result.axes:
        if axis.kind != "checks" or axis.base is None:
            continue
        cases = [
            _failing_case(axis, pair, fields.get(case, {}), outputs[case, "base"])
            for case in highlights.worst_cases(result, axis)
            if (pair := highlights.pair(axis, case, outputs))
        ]
        if cases:
            found.append(NewlyFailing(axis, cases))
    return found


def _failing_case(axis: AxisResult, pair: highlights.Pair, fields: dict[str, str], bases: list[Output]) -> FailingCase:
    grade = pair.head.grades[axis.name]
    finding = _telling_finding(axis, grade.findings, bases)
    expected = finding.expected if finding else None
    # The field that holds the answer has its own column.
    inputs = {name: value for name, value in fields.items() if value != expected} or fields
    return FailingCase(
        case=pair.case,
        rates=highlights.case_scores(axis, pair.case),
        input="\n".join(f"{name}: {clip(value, _LONGEST_FIELD)}" for name, value in inputs.items()),
        output=pair.head.with_tool_calls().strip() or highlights.EMPTY,
        expected=None if expected is None else expected.strip() or highlights.EMPTY,
        why=highlights.finding_note(finding, with_expected=False) if finding else grade.reason,
    )


def _telling_finding(axis: AxisResult, findings: list[Finding], bases: list[Output]) -> Finding | None:
    """One that base doesn't have in this case, and that names a value, if there is such a one."""
    grades = [output.grades[axis.name] for output in bases if axis.name in output.grades]
    old = {finding.name for grade in grades for finding in grade.findings}
    return min(findings, key=lambda finding: (finding.name in old, finding.expected is None), default=None)
