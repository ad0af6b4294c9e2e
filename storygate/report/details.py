"""The Markdown below the summary: findings, variety, the worst pairs, the prompt's diff and the run's facts."""

import textwrap
from urllib.parse import quote

from storygate.report import highlights, wording
from storygate.report.figures import NONE, score
from storygate.report.markdown import blocks, bullets, code, fence, fold, prose, table, tag_code
from storygate.report.summary import Links, Room, notes
from storygate.report.text import clip, count, listed
from storygate.result import Grade, Output, Result, Side

_PAIRS = 3
_CLUSTERS = 6
_QUOTED_OPENINGS = 4
_OPENING = 200
_PHRASES = 5
_FENCE_WIDTH = 100


def details(result: Result, room: Room) -> list[str]:
    """Parts that each stand alone, so that any of them can be left out."""
    if result.rivals:  # one generator's evidence would pass for that of all
        return []
    parts = [
        _ungated(result, room),
        findings(result, room),
        variety(result, room),
        *(_pair(pair, room) for pair in highlights.worst_pairs(result, _PAIRS)),
        _prompt_diff(result, room),
        failures(result, room),
    ]
    return [part for part in parts if part]


def _cases(cases: list[str], most: int | None) -> str:
    return listed([code(case) for case in cases], most)


def _ungated(result: Result, room: Room) -> str:
    sentences = wording.ungated_notes(result)
    return blocks("#### Not gated yet", notes(sentences, room)) if sentences else ""


def findings(result: Result, room: Room) -> str:
    items = []
    for axis, finding, cases in highlights.head_findings(result):
        new = "**New** in " if finding.name in axis.new_findings else "In "
        note = prose(highlights.finding_note(finding), room.sentence)
        items.append(f"{new}{code(axis.name)}, for {_cases(cases, 5)}. {note}")
    return blocks("#### Checks and traps at head", bullets(items, room.items)) if items else ""


def _cluster(cluster: highlights.Cluster, room: Room) -> str:
    standing = f"**{cluster.standing}:** " if cluster.standing else ""
    quotes = [f"\n  - {code(case)}: “{prose(text, _OPENING)}”" for case, text in cluster.openings[:_QUOTED_OPENINGS]]
    return f"{standing}{_cases(cluster.cases, room.items)} open alike" + "".join(quotes)


def variety(result: Result, room: Room) -> str:
    if not result.variety:
        return ""
    head = result.variety.head
    gated = any(axis.kind == "variety" for axis in result.axes)
    aside = "" if gated or result.command == "eval" else " (informs, does not gate)"
    motifs = [prose(motif, room.sentence) for motif in head.motifs[: room.items]]
    phrases = [f"{code(phrase.text)} in {_cases(phrase.cases, 4)}" for phrase in head.phrases[:_PHRASES]]
    clusters = [_cluster(cluster, room) for cluster in highlights.clusters(result.variety)]
    return blocks(
        f"#### Variety: {highlights.variety_scores(result.variety)}{aside}",
        prose(head.note, room.sentence),
        bullets(clusters, room.items and _CLUSTERS),
        f"**Repeated motifs:** {'; '.join(motifs)}" if motifs else "",
        f"**Shared phrases:** {'; '.join(phrases)}" if phrases else "",
    )


def _wrapped(text: str) -> str:
    """GitHub never wraps a fence, so a paragraph would be one line to scroll along."""
    wrapper = textwrap.TextWrapper(_FENCE_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(wrapper.fill(line) if len(line) > _FENCE_WIDTH else line for line in text.split("\n"))


def grade_reasons(grade: Grade, room: Room) -> list[str]:
    return [prose(reason, room.sentence) for reason in highlights.reasons(grade)[: room.items]]


def _shown(output: Output, axis: str, room: Room) -> str:
    grade = output.grades[axis]
    label = f"**{output.side.title()} scored {score(grade.score)}{', cut off' if output.cut_off else ''}.**"
    return blocks(" ".join([label, *grade_reasons(grade, room)]), fence(_wrapped(clip(output.text, room.passage))))


def _pair(pair: highlights.Pair, room: Room) -> str:
    outputs = [output for output in (pair.base, pair.head) if output]
    scores = " → ".join(score(output.grades[pair.axis.name].score) for output in outputs)
    return fold(
        f"{'Base and head' if pair.base else 'Lowest output'} for {tag_code(pair.case)}: "
        f"{tag_code(pair.axis.name)} {scores}",
        *(_shown(output, pair.axis.name, room) for output in outputs),
    )


def _prompt_diff(result: Result, room: Room) -> str:
    if not result.prompt_diff:
        return ""
    return fold("What changed in the prompt", fence(clip(result.prompt_diff, room.passage), "diff"))


def failures(result: Result, room: Room) -> str:
    if not result.failures:
        return ""
    title = f"{count(len(result.failures), 'output')} could not be written or scored"
    return fold(title, notes(wording.failure_notes(result), room))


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
