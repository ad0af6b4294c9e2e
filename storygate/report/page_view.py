"""Everything that report.html shows, worked out ahead so that its templates only lay it out."""

import re
from urllib.parse import quote

from storygate.plain_text import clip, count
from storygate.report import bake_off, cause, diff, figures, highlights, verdict, wording
from storygate.report.chart import delta_chart, mean_chart
from storygate.report.direction import directed_passages, direction
from storygate.report.failing import newly_failing
from storygate.report.links import Links
from storygate.report.next_steps import next_steps
from storygate.report.page_cases import Cases
from storygate.result import Result

_MOST_FAILING_ROWS = 20
_LONGEST_EXCERPT = 300
_STEP_TITLES = {
    "request": "Request to",
    "message": "Message from",
    "reply": "Reply",
    "tool_call": "Call of",
    "tool_result": "Result of",
}


def _anchor(case: str) -> str:
    """It is both an element's id and a state of the filters, so a link works with scripts and without."""
    return "case=" + quote(case, safe="", errors="replace")


def _split_code(sentence: str) -> list[str]:
    """Running text and what it has in backticks, in turn."""
    return re.split(r"`([^`\n]+)`", sentence)


def _diff_lines(text: str) -> list[diff.Line]:
    return [diff.shortened(line) for line in diff.marked_lines(text)] if text else []


def view(result: Result, links: Links) -> dict[str, object]:
    compared = any(axis.delta is not None for axis in result.axes)
    chart = (delta_chart if compared else mean_chart)(result.axes)
    generators = bake_off.generators(result)
    return {
        "result": result,
        "generators": generators,
        "axes_by_name": {axis.name: axis for _, run in generators for axis in run.axes},
        "compared": compared,
        "chart": chart,
        "axis_rows": list(zip(result.axes, chart.rows, strict=True)),
        "cause": cause.cause(result),
        "cause_diff": _diff_lines(cause.edits_as_diff(cause.guilty_edits(result))),
        "prompt_diff": _diff_lines(result.prompt_diff),
        "newly_failing": newly_failing(result),
        "advice": next_steps(result, links),
        "cases": Cases(result),
        "step_titles": _STEP_TITLES,
        "most_rows": _MOST_FAILING_ROWS,
        "excerpt": lambda text: clip(text, _LONGEST_EXCERPT),
        "count": count,
        "anchor": _anchor,
        "split_code": _split_code,
        "direction": direction,
        "directed_passages": directed_passages,
        "bake_off": bake_off,
        "figures": figures,
        "highlights": highlights,
        "verdict": verdict,
        "wording": wording,
    }
