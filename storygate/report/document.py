"""report.md: the whole run with nothing cut, fit to commit."""

import json
from collections.abc import Iterator

from storygate.report import figures, highlights, wording
from storygate.report.details import details, evaluation_details, facts, grade_reasons, quoted, standing_advice
from storygate.report.links import Links
from storygate.report.markdown import blocks, bullets, code, fold, prose, table, tag_code
from storygate.report.summary import Room, summary
from storygate.result import SIDES, CaseResult, Output, Result

_ALL = Room()


def render_document(result: Result, links: Links) -> Iterator[str]:
    """The text in pieces, since a large suite's is tens of megabytes."""
    return (f"{part}\n\n" for part in _parts(result, links) if part)


def _parts(result: Result, links: Links) -> Iterator[str]:
    yield "# storygate report"
    yield summary(result, links, _ALL)
    if result.command == "check":
        yield from details(result, _ALL)
    else:
        yield standing_advice(result, _ALL)
    yield facts(result, links)
    for run in (result, *result.rivals):
        model = f" of {code(run.head.model)}" if result.rivals and run.head and run.head.model else ""
        if run.outputs or run.failures:
            yield f"## Results{model}"
        if result.command == "eval":
            yield from evaluation_details(run, _ALL)
        if run.outputs:
            yield _case_table(run)
            yield from _cases(run)


def _case_table(result: Result) -> str:
    axes = [axis for axis in result.axes if axis.cases]
    unreached = highlights.unreached(result)
    rows = [
        [code(case) + (" (not reached)" if case in unreached else "")]
        + [highlights.case_scores(axis, case) for axis in axes]
        for case in highlights.case_ids(result)
    ]
    return blocks("#### Mean scores by case", table(["Case", *(prose(axis.name) for axis in axes)], rows, "l"))


def _fields(case: CaseResult | None) -> str:
    fields = {name: value for name, value in case.fields.items() if name != "id"} if case else {}
    return bullets(
        [f"{prose(name)}: {code(json.dumps(value, ensure_ascii=False), None)}" for name, value in fields.items()]
    )


def _cases(result: Result) -> Iterator[str]:
    cases = {case.id: case for case in result.cases}
    outputs = highlights.outputs_by_case(result)
    for case in highlights.case_ids(result):
        yield blocks(f"### Case {code(case, None)}", _fields(cases.get(case)))
        for side in SIDES:
            yield from (_output(result, output) for output in outputs[case, side])


def _output(result: Result, output: Output) -> str:
    label = "Output" if result.command == "eval" else f"{output.side.title()} output"
    axes = {axis.name: axis for axis in result.axes}
    grades = [
        " ".join([f"{code(name)} **{figures.grade(axes.get(name), grade.score)}**", *grade_reasons(grade, _ALL)])
        for name, grade in output.grades.items()
    ]
    return fold(
        f"{label} {tag_code(output.id)}{', cut off' if output.cut_off else ''} · {wording.usage(output.usage)}",
        bullets(grades),
        quoted(output),
    )
