"""Offers the revert of a block's cause as one-click suggestions, and withdraws those that no longer hold."""

import itertools
import os
from dataclasses import dataclass

from storygate.changes.git import Snapshot
from storygate.changes.patches import Replacement, carried_over, replacements_by_file
from storygate.github.api import GitHub, Pull, ReviewLines
from storygate.github.state import MARKER_PREFIX
from storygate.github.statuses import context_of
from storygate.hashing import digest
from storygate.redaction import redact_message
from storygate.report import markdown
from storygate.report.cause import cause, guilty_edits
from storygate.result import Result

_MOST_PLACES = 5  # each is a notification
_LONGEST_TEXT = 20_000
_WITHDRAWN = "storygate has withdrawn this suggestion: it no longer fits this pull request's verdict."


@dataclass(frozen=True)
class Suggestion:
    lines: ReviewLines
    block: str  # the fenced text that takes their place
    identity: str  # the same while the lines only move


def suggestions_for(result: Result, *, merged: Snapshot, own: Snapshot) -> list[Suggestion]:
    """`merged` is the tree that was gated, and `own` the pull request's head, in which review comments count lines.

    Either the suggestions are the whole revert, or there are none: a part of it is not what was confirmed.
    """
    if not result.blame or not (edits := guilty_edits(result)):
        return []
    paths = sorted({edit.file for edit in edits}, key=os.fsencode)  # git's order
    patches = replacements_by_file(result.blame.patch)
    if len(patches) != len(paths) or sum(map(len, patches)) > _MOST_PLACES:
        return []
    suggestions = []
    for path, replacements in zip(paths, patches, strict=True):
        if (in_file := _in_file(path, replacements, merged=merged, own=own)) is None:
            return []
        suggestions += in_file
    return suggestions


def _in_file(path: str, replacements: list[Replacement], *, merged: Snapshot, own: Snapshot) -> list[Suggestion] | None:
    if not (content := own.read(path)):
        return None
    lines = content.decode(errors="replace").removesuffix("\n").split("\n")
    differences = list(itertools.chain(*replacements_by_file(merged.diff(own, [path]))))
    suggestions: list[Suggestion] = []
    for place, replacement in enumerate(replacements):
        if not (moved := carried_over(replacement, differences)) or not (anchored := _anchored(moved, lines)):
            return None
        overlaps = suggestions and anchored.start <= suggestions[-1].lines.last
        if overlaps or not (block := _block(anchored.new)):
            return None
        lines_in_review = ReviewLines(path, first=anchored.start, last=anchored.end - 1)
        suggestions.append(Suggestion(lines_in_review, block, digest(path, place, anchored.old)[:16]))
    return suggestions


def _anchored(replacement: Replacement, lines: list[str]) -> Replacement | None:
    """A suggestion replaces lines that are there, so text that is put back comes with the line beside it.

    So does a lone empty line, which would read as a deletion.
    """
    start, old, new = replacement.start, replacement.old, replacement.new
    if old and new not in ([""], ["\r"]):
        return replacement
    if following := lines[replacement.end - 1 : replacement.end]:
        return Replacement(start, old + following, new + following)
    preceding = lines[start - 2 : start - 1] if start > 1 else []
    return Replacement(start - 1, preceding + old, preceding + new) if preceding else None


def _block(lines: list[str]) -> str | None:
    """None when the text can't be posted just as it is."""
    text = "".join(line.removesuffix("\r") + "\n" for line in lines)
    if len(text) > _LONGEST_TEXT or redact_message(text) != text:
        return None
    return markdown.exact_fence(text, "suggestion")


def offer(github: GitHub, pull: Pull, result: Result, suggestions: list[Suggestion]) -> None:
    """Make these the suite's only standing suggestions. An old one is edited, so that its replies keep their place."""
    prefix = f"{MARKER_PREFIX}suggestion {digest(context_of(result.name).lower())[:16]} "
    wanted = {f"{prefix}{suggestion.identity} -->": suggestion for suggestion in suggestions}
    introduction = markdown.prose(cause(result), 2000)
    if len(suggestions) > 1:
        introduction += f" The revert has {len(suggestions)} suggestions: add them all to one batch."
    for comment in github.own_review_comments(pull.number, prefix):
        marker = comment.body.partition("\n")[0].strip()
        # GitHub won't apply an outdated suggestion, so that one has to be made anew.
        suggestion = None if comment.is_outdated else wanted.pop(marker, None)
        body = f"{marker}\n{markdown.blocks(introduction, suggestion.block) if suggestion else _WITHDRAWN}"
        if body != comment.body:
            github.edit_review_comment(comment.id, body)
    for marker, suggestion in wanted.items():
        body = f"{marker}\n{markdown.blocks(introduction, suggestion.block)}"
        github.add_review_comment(pull, suggestion.lines, body)
