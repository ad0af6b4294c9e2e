"""junit.xml: one test for each axis, and one for the run itself."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from storygate.plain_text import one_line, printable
from storygate.report import cause, highlights, verdict, wording
from storygate.report.failing import NewlyFailing, newly_failing
from storygate.result import AxisResult, Result

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_LONGEST_QUOTE = 1000


def render_junit(result: Result) -> str:
    root = Element("testsuites", name="storygate")
    root.extend(_suite(run, name_model=bool(result.rivals)) for run in (result, *result.rivals))
    _count(root)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _count(element: Element) -> None:
    element.set("tests", str(len(element.findall(".//testcase"))))
    for attribute, tag in _COUNTED.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))


def _add(test: Element, tag: str, lines: list[str], message: str | None = None) -> None:
    child = SubElement(test, tag, {"message": one_line(message)} if message else {})
    child.text = printable("\n".join(lines))


def _suite(result: Result, name_model: bool) -> Element:
    model = result.head.model if name_model and result.head else None
    name = one_line("/".join(filter(None, ["storygate", result.name, model])))
    suite = Element("testsuite", name=name, time=f"{result.spend.seconds:.3f}")

    def test(title: str) -> Element:
        return SubElement(suite, "testcase", classname=name, name=one_line(title))

    _run(test("the run"), result)
    failing = {found.axis.name: found for found in newly_failing(result)}
    for axis in result.axes:
        _axis(test(axis.name), result, axis, failing.get(axis.name))
    for row in result.waiting:
        _add(test(f"waiting {row.kind} {row.name}"), "skipped", [], f"Waits until {row.file} holds: {row.text}")
    _count(suite)
    return suite


def _run(test: Element, result: Result) -> None:
    headline = verdict.headline(result)
    if result.verdict == "error":
        _add(test, "error", result.errors, headline)
    elif result.verdict == "skipped":
        _add(test, "skipped", [], headline)
    elif result.verdict == "blocked" and not verdict.with_status(result, "regressed"):
        _add(test, "failure", result.errors, headline)
    notes = [*wording.warnings(result), *wording.waiver_notes(result), *wording.standing_advice(result)]
    _add(test, "system-out", [headline, *cause.cause_with_edits(result), *result.errors, *notes])


def _axis(test: Element, result: Result, axis: AxisResult, failing: NewlyFailing | None) -> None:
    cells = zip(wording.axis_header(result), wording.axis_cells(result, axis), strict=True)
    lines = [f"{label}: {cell}" for label, cell in cells]
    if failing:
        lines += [f"{failing.title}:", *(case.as_line(_LONGEST_QUOTE) for case in failing.cases)]
    fall = verdict.fall_on_reached_cases(result, axis)
    if axis.status == "regressed" and result.verdict != "waived":
        if not failing:
            lines += [f"{case}: {highlights.case_scores(axis, case)}" for case in highlights.worst_cases(result, axis)]
        blamed = cause.cause_with_edits(result) if result.blame and result.blame.axis == axis.name else []
        _add(test, "failure", [*blamed, *lines], fall)
        return
    if axis.status != "ok" and result.command == "check":
        _add(test, "skipped", [], f"{wording.status(axis)}. {fall}")
    _add(test, "system-out", lines)
