"""Finds the changed words in a unified diff, in time that grows linearly with its length."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from storygate.plain_text import printable

# Chinese and Japanese have no spaces, so each of their characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_PUNCTUATION = r""".,;:!?"()\[\]{}<>，。、！？،؟"""
_TOKEN = re.compile(rf"[^\s{_UNSPACED}{_PUNCTUATION}]+|[^\S\n]+|.", re.DOTALL)
# This many equal tokens in a row bring the sides back in step. A short run may be a stock phrase, so it is
# looked for only between two long ones.
_ANCHORS = (40, 8)
_LONGEST_REFINED = 60  # tokens; difflib is quadratic at best, so it only gets short stretches
_CONTEXT = 120  # characters kept on each side of a change in a long line


class Span(NamedTuple):
    text: str
    changed: bool


@dataclass(frozen=True)
class Line:
    sign: str  # "-", "+", " ", or empty for a header
    spans: list[Span]

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


def marked_lines(diff: str) -> Iterator[Line]:
    """Each run of removed lines is compared with the added lines that follow it."""
    for is_edit, group in groupby(_signed_lines(diff), key=lambda line: line[0] in ("-", "+")):
        lines = list(group)
        if not is_edit:
            yield from (Line(sign, [Span(text, False)]) for sign, text in lines)
            continue
        # A setting's two lines may run straight into the next setting's.
        starts = [0, *(at for at in range(1, len(lines)) if (lines[at - 1][0], lines[at][0]) == ("+", "-"))]
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
            yield from _replacement(lines[start:end])


def shortened(line: Line) -> Line:
    """Without the middle of long unchanged stretches, which would hide the change."""
    spans = []
    for position, span in enumerate(line.spans):
        if span.changed or len(span.text) <= 3 * _CONTEXT:
            spans.append(span)
            continue
        leads_to_a_change = position < len(line.spans) - 1
        start = span.text[:_CONTEXT].rsplit(" ", 1)[0] + " " if position or not leads_to_a_change else ""
        end = " " + span.text[-_CONTEXT:].split(" ", 1)[-1] if leads_to_a_change else ""
        spans.append(Span(f"{start}[…]{end}", False))
    return Line(line.sign, spans)


def shortened_diff(diff: str) -> str:
    return "\n".join(line.sign + shortened(line).text for line in marked_lines(diff))


def _signed_lines(diff: str) -> Iterator[tuple[str, str]]:
    lines = printable(diff).rstrip("\n").split("\n")
    headers = set()
    for at in range(len(lines) - 2):
        if lines[at].startswith("--- ") and lines[at + 1].startswith("+++ ") and lines[at + 2].startswith("@@"):
            headers |= {at, at + 1}
    for at, line in enumerate(lines):
        yield (line[0], line[1:]) if line.startswith(("-", "+", " ")) and at not in headers else ("", line)


def _replacement(lines: list[tuple[str, str]]) -> Iterator[Line]:
    old, new = (_TOKEN.findall("".join(f"{text}\n" for sign, text in lines if sign == side)) for side in "-+")
    old_changed, new_changed = changed_tokens(old, new)
    yield from _lines("-", old, old_changed)
    yield from _lines("+", new, new_changed)


def _lines(sign: str, tokens: list[str], changed: list[bool]) -> Iterator[Line]:
    line: list[Span] = []
    for at, token in enumerate(tokens):
        if token == "\n":
            runs = groupby(line, key=lambda span: span.changed)
            yield Line(sign, [Span("".join(span.text for span in run), marked) for marked, run in runs])
            line = []
        else:
            joins_two_changes = token.isspace() and at > 0 and changed[at - 1] and changed[at + 1]
            line.append(Span(token, changed[at] or joins_two_changes))


def changed_tokens(
    old: list[str], new: list[str], anchors: tuple[int, ...] = _ANCHORS
) -> tuple[list[bool], list[bool]]:
    """For each side, which of its tokens the other side lacks at that place."""
    if not anchors:
        return _refined(old, new)
    old_changed, new_changed = [False] * len(old), [False] * len(new)
    old_end, new_end = len(old), len(new)
    while old_end and new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    old, new = old[:old_end], new[:new_end]
    old_at = new_at = 0
    while old_at < old_end or new_at < new_end:
        if old_at < old_end and new_at < new_end and old[old_at] == new[new_at]:
            old_at, new_at = old_at + 1, new_at + 1
            continue
        old_next, new_next = _next_anchor(old, old_at, new, new_at, length=anchors[0])
        marks = changed_tokens(old[old_at:old_next], new[new_at:new_next], anchors[1:])
        old_changed[old_at:old_next], new_changed[new_at:new_next] = marks
        old_at, new_at = old_next, new_next
    return old_changed, new_changed


def _next_anchor(old: list[str], old_at: int, new: list[str], new_at: int, *, length: int) -> tuple[int, int]:
    """The nearest places where both sides go on alike. It reads only as far as one of them, so the total is linear."""
    old_seen: dict[tuple[str, ...], int] = {}
    new_seen: dict[tuple[str, ...], int] = {}
    for ahead in range(max(len(old) - old_at, len(new) - new_at)):
        old_place, new_place = old_at + ahead, new_at + ahead
        old_run, new_run = tuple(old[old_place : old_place + length]), tuple(new[new_place : new_place + length])
        old_seen.setdefault(old_run, old_place)
        new_seen.setdefault(new_run, new_place)
        for run in (old_run, new_run):
            if len(run) == length and run in old_seen and run in new_seen:
                return old_seen[run], new_seen[run]
    return len(old), len(new)


def _refined(old: list[str], new: list[str]) -> tuple[list[bool], list[bool]]:
    """Finds the few words that two short stretches share."""
    old_changed, new_changed = [True] * len(old), [True] * len(new)
    if max(len(old), len(new)) <= _LONGEST_REFINED:
        for old_at, new_at, size in difflib.SequenceMatcher(str.isspace, old, new).get_matching_blocks():
            old_changed[old_at : old_at + size] = new_changed[new_at : new_at + size] = [False] * size
    return old_changed, new_changed
