"""The Markdown below the summary: failing cases, findings, variety, the worst pairs, the diff and the run's facts."""

import textwrap
from urllib.parse import quote

from storygate.plain_text import clip, count, listed
from storygate.report import figures, highlights, wording
from storygate.report.diff import shortened_diff
from storygate.report.failing import FailingCase, NewlyFailing, newly_failing
from storygate.report.figures import NONE
from storygate.report.links import Links
from storygate.report.markdown import blocks, bullets, code, fence, fold, prose, table, tag_code
from storygate.report.summary import Room, notes
from storygate.report.verdict import variety_collapse, with_status
from storygate.result import AxisResult, Grade, Output, Result, Side

_PAIRS = 3
_CLUSTERS = 6
_QUOTED_OPENINGS = 4
_OPENING = 200
_PHRASES = 5
_FENCE_WIDTH = 100
_LONGEST_CELL = 240


def details(result: Result, room: Room) -> list[str]:
    """Parts that each stand alone, so that any of them can be left out."""
    if result.rivals:  # one generator's evidence would pass for that of all
        advice = standing_advice(result, room)
        return [advice] if advice else []
    parts = [
        *(_newly_failing(found, room) for found in newly_failing(result)),
        _ungated(result, room),
        variety(result, room),
        findings(result, room),
        *(_pair(pair, room) for pair in highlights.worst_pairs(result, _PAIRS)),
        _prompt_diff(result, room),
        failures(result, room),
        standing_advice(result, room),
    ]
    return [part for part in parts if part]


def evaluation_details(result: Result, room: Room) -> list[str]:
    """For one generator."""
    return [_ungated(result, room), findings(result, room), variety(result, room), failures(result, room)]


def _section(title: str, *parts: str, folded: bool) -> str:
    """What didn't decide the verdict is folded."""
    return fold(title, *parts) if folded else blocks(f"#### {title}", *parts)


def standing_advice(result: Result, room: Room) -> str:
    advice = wording.standing_advice(result)
    return fold(wording.standing_advice_title(result), notes(advice, room)) if advice else ""


def _failing_row(case: FailingCase, found: NewlyFailing, room: Room) -> list[str]:
    most = room.sentence and min(room.sentence, _LONGEST_CELL)
    expected = [code(case.expected, most) if case.expected else NONE] if found.has_expected else []
    shown_input = code(case.input.replace("\n", "; "), most) if case.input else NONE
    return [f"{code(case.case)} {case.rates}", shown_input, code(case.output, most), *expected, prose(case.why, most)]


def _newly_failing(found: NewlyFailing, room: Room) -> str:
    header = ["Case", "Input", "Output at head", *(["Expected"] if found.has_expected else []), "Why"]
    shown = found.cases[: room.items]
    left = len(found.cases) - len(shown)
    folded = found.axis.status not in ("regressed", "waived")
    return _section(
        f"{found.title} on {(tag_code if folded else code)(found.axis.name)}",
        table(header, [_failing_row(case, found, room) for case in shown], "l" * len(header)),
        f"… and {count(left, 'more case')}, in the full report." if left else "",
        folded=folded,
    )


def _cases(cases: list[str], most: int | None) -> str:
    return listed([code(case) for case in cases], most)


def _ungated(result: Result, room: Room) -> str:
    sentences = wording.ungated_notes(result)
    return blocks("#### Not gated yet", notes(sentences, room)) if sentences else ""


def findings(result: Result, room: Room) -> str:
    items = []
    for axis, finding, cases in highlights.head_findings(result):
        new = "**New** in " if finding.name in axis.new_findings else "In "
        note = prose(highlights.finding_example(finding, cases), room.sentence)
        items.append(f"{new}{code(axis.name)}, for {_cases(cases, 5)}. {note}")
    if not items:
        return ""
    return _section("Checks and traps that fail at head", bullets(items, room.items), folded=result.command == "check")


def _cluster(cluster: highlights.Cluster, room: Room) -> str:
    standing = f"**{cluster.standing}:** " if cluster.standing else ""
    quotes = [f"\n  - {code(case)}: “{prose(text, _OPENING)}”" for case, text in cluster.openings[:_QUOTED_OPENINGS]]
    return f"{standing}{_cases(cluster.cases, room.items)} open alike" + "".join(quotes)


def variety(result: Result, room: Room) -> str:
    if not result.variety:
        return ""
    head = result.variety.head
    decided = any(axis.kind == "variety" for axis in with_status(result, "regressed", "waived"))
    motifs = [prose(motif, room.sentence) for motif in head.motifs[: room.items]]
    phrases = [f"{code(phrase.text)} in {_cases(phrase.cases, 4)}" for phrase in head.phrases[:_PHRASES]]
    clusters = [_cluster(cluster, room) for cluster in highlights.clusters(result.variety)]
    return _section(
        f"Variety: {highlights.variety_scores(result.variety)}",
        wording.variety_scope(result),
        prose(head.note, room.sentence),
        bullets(clusters, room.items and _CLUSTERS),
        f"**Repeated motifs:** {'; '.join(motifs)}" if motifs else "",
        f"**Shared phrases:** {'; '.join(phrases)}" if phrases else "",
        folded=result.command == "check" and not decided and not variety_collapse(result),
    )


def _wrapped(text: str) -> str:
    """GitHub never wraps a fence, so a paragraph would be one line to scroll along."""
    wrapper = textwrap.TextWrapper(_FENCE_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(wrapper.fill(line) if len(line) > _FENCE_WIDTH else line for line in text.split("\n"))


def grade_reasons(grade: Grade, room: Room) -> list[str]:
    return [prose(reason, room.sentence) for reason in highlights.reasons(grade)[: room.items]]


def quoted(output: Output, most: int | None = None) -> str:
    """Tool calls have a fence of their own, so that no text can pass for one."""

    def passage(text: str) -> str:
        return fence(text if most is None else _wrapped(clip(text, most)))

    if not output.tool_calls:
        return passage(output.text) if output.text.strip() else "The output is empty."
    calls = blocks("It called:", passage("\n".join(map(str, output.tool_calls))))
    return blocks(calls, "It answered:", passage(output.answer)) if output.answer.strip() else calls


def _shown(output: Output, axis: AxisResult, grade: Grade, room: Room) -> str:
    cut_off = ", cut off" if output.cut_off and axis.kind != "cut_off" else ""
    verb = ":" if figures.is_rate(axis) else " scored"
    label = f"**{output.side.title()}{verb} {figures.grade(axis, grade.score)}{cut_off}.**"
    return blocks(" ".join([label, *grade_reasons(grade, room)]), quoted(output, room.passage))


def _pair(pair: highlights.Pair, room: Room) -> str:
    outputs = [output for output in (pair.base, pair.head) if output]
    graded = [(output, grade) for output in outputs if (grade := highlights.grade_on(pair.axis, output))]
    scores = " → ".join(figures.grade(pair.axis, grade.score) for _, grade in graded)
    return fold(
        f"{'Base and head' if pair.base else 'Lowest output'} for {tag_code(pair.case)}: "
        f"{tag_code(pair.axis.name)} {scores}",
        *(_shown(output, pair.axis, grade, room) for output, grade in graded),
    )


def _prompt_diff(result: Result, room: Room) -> str:
    if not result.prompt_diff:
        return ""
    diff = result.prompt_diff if room.passage is None else clip(shortened_diff(result.prompt_diff), room.passage)
    return fold("What changed in the prompt", fence(diff, "diff"))


def failures(result: Result, room: Room) -> str:
    reasons = wording.failure_notes(result)
    return fold("Why outputs could not be written or scored", notes(reasons, room)) if reasons else ""


def _usage_table(result: Result) -> str:
    """Commits and hashes stay out of it, or it would be wider than a comment."""
    rows = [
        [label, code(model) if model not in ("", NONE) else model, *numbers]
        for label, _, _, model, *numbers in wording.side_rows(result)
    ]
    return table(["", *wording.SIDE_HEADER[3:]], rows, "ll")


def _origin(label: str, side: Side) -> str:
    edits = " with uncommitted edits" if side.dirty else ""
    prompt = f", prompt hash {code(side.prompt_sha[:12])}" if side.prompt_sha else ""
    return f"{label} {code(side.commit[:12])}{edits}{prompt}."


def facts(result: Result, links: Links) -> str:
    sentences = [
        *([wording.PER_OUTPUT] if result.axes else []),
        *(
            _origin(f"{code(side.model or label)} at" if result.rivals else label, side)
            for label, side in wording.sides(result)
        ),
        prose(wording.ruler(result), 1000),
    ]
    if result.spend.calls or result.spend.stored_calls:
        sentences.append(wording.spend(result))
    if links.run_url:
        sentences.append(f"[Full reports and log]({quote(links.run_url, safe=':/?=&#%')})")
    return blocks(_usage_table(result) if result.axes else "", f"<sub>storygate · {' '.join(sentences)}</sub>")
