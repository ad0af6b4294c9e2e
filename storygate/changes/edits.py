"""Splits the change to one file into edits, each a sentence or a line, and puts any of them back as it was."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from storygate.changes.git import Repository
from storygate.result import Edit

_PROSE = (".md", ".mdx", ".txt", ".prompt", ".j2", ".jinja", ".jinja2", ".tmpl", ".hbs", ".mustache", ".rst")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?]) +|(?<=[。！？])")
_BEFORE_PROSE = re.compile(r"\s*(?:(?:[-*+>]|#+|\d+[.)])\s+)*")
_AFTER_PROSE = re.compile(r"""[\s"'`,;)\]}\\]*""")
_MOST_TO_ALIGN = 2500  # pairs of pieces. Past that they are paired in order

Pair = tuple[str, str]  # base's text and head's. One of them is empty where a piece was added or removed


@dataclass(frozen=True, kw_only=True)
class _ChangedLine:
    before: str
    after: str
    lead: str = ""  # what the sentences stand between, such as a bullet or a string's quotes
    tail: str = ""
    sentences: Sequence[Pair] = ()
    edits: dict[int, int]  # a changed sentence's position, and the number of its edit

    def text(self, reverted: Collection[int]) -> str:
        undone = {position for position, number in self.edits.items() if number in reverted}
        if not undone:
            return self.after
        if len(undone) == len(self.edits):
            return self.before
        chosen = [old if position in undone else new for position, (old, new) in enumerate(self.sentences)]
        spaced = (sentence if sentence[-1] in "。！？" else f"{sentence} " for sentence in chosen if sentence)
        return self.lead + "".join(spaced).rstrip(" ") + self.tail


class EditedFile:
    def __init__(self, path: str, before: str, after: str, repository: Repository) -> None:
        self.path = path
        self.edits: list[Edit] = []
        self._lines: list[str | _ChangedLine] = []
        number = 1  # of head's next line
        for old, new in _paired_lines(before, after, repository):
            self._lines.append(new if old == new else self._split(old, new, number))
            number += bool(new)

    def text(self, reverted: Collection[int]) -> str:
        """Head's text, with the edits at these places in `edits` undone."""
        lines = list(filter(None, (line if isinstance(line, str) else line.text(reverted) for line in self._lines)))
        # A line that ended the file on one side may have others after it here.
        return "".join([*(line if line.endswith("\n") else f"{line}\n" for line in lines[:-1]), *lines[-1:]])

    def _split(self, old: str, new: str, line: int) -> _ChangedLine:
        lead, tail = _frame(old or new, new or old)
        sides = [_sentences(text[len(lead) : len(text) - len(tail)]) for text in (old, new)]
        sentences = _aligned(*sides)
        changed = [position for position, (was, now) in enumerate(sentences) if was != now]
        # A line of code that is added or removed can't lose a part and still run.
        if not changed or not ((old and new) or self.path.endswith(_PROSE)):
            sentences, changed = [(old.strip(), new.strip())], [0]
        edits = {}
        for position in changed:
            edits[position] = len(self.edits)
            self.edits.append(
                Edit(file=self.path, line=line, removed=sentences[position][0], added=sentences[position][1])
            )
        return _ChangedLine(before=old, after=new, lead=lead, tail=tail, sentences=sentences, edits=edits)


def _paired_lines(before: str, after: str, repository: Repository) -> Iterator[Pair]:
    old, new = _LINE.findall(before), _LINE.findall(after)
    # By their ids, so that git's idea of a line is ours, and a missing last newline is an edit like any other.
    ids: dict[str, str] = {}
    old_ids, new_ids = (
        "\n".join(["start", *(ids.setdefault(line, str(len(ids))) for line in side)]) for side in (old, new)
    )
    done = 0
    for hunk in _HUNK.finditer(repository.diff_texts(old_ids, new_ids, context=0)):
        removed, added = _span(hunk[1], hunk[2]), _span(hunk[3], hunk[4])
        yield from ((line, line) for line in new[done : added.start])
        yield from _aligned(old[removed], new[added])
        done = added.stop
    yield from ((line, line) for line in new[done:])


def _span(start: str, length: str | None) -> slice:
    """A hunk's lines. Git counts from 1, our own first line included, and names the line before an empty span."""
    count = int(length or 1)
    first = int(start) - (2 if count else 1)
    return slice(first, first + count)


def _frame(old: str, new: str) -> tuple[str, str]:
    """What both lines begin and end with that is not part of a sentence."""
    start = new[: _common_start(old, new)]
    first_quote = re.match(r"""[^"'`.!?]*?[=:(,\[\s][rf]?["'`]+|\s*[rf]?["'`]+""", start)
    lead = (first_quote or _BEFORE_PROSE.match(start) or [""])[0]
    backwards = new[len(lead) :][::-1]
    end = backwards[: _common_start(old[len(lead) :][::-1], backwards)]
    return lead, (_AFTER_PROSE.match(end) or [""])[0][::-1]


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in itertools.takewhile(bool, map(str.__eq__, one, other)))


def _sentences(text: str) -> list[str]:
    return list(filter(None, _SENTENCE_END.split(text)))


def _aligned(old: Sequence[str], new: Sequence[str]) -> list[Pair]:
    """Pairs each piece with the one that it became: in order, and with as many words in common as can be."""
    start = _common_start(old, new)
    end = _common_start(old[start:][::-1], new[start:][::-1])
    was, now = old[start : len(old) - end], new[start : len(new) - end]
    middle = (
        _by_likeness(was, now)
        if len(was) * len(now) <= _MOST_TO_ALIGN
        else itertools.zip_longest(was, now, fillvalue="")
    )
    return [*((piece, piece) for piece in new[:start]), *middle, *((piece, piece) for piece in new[len(new) - end :])]


def _by_likeness(old: Sequence[str], new: Sequence[str]) -> Iterator[Pair]:
    # best[i][j] is the most likeness that old[i:] and new[j:] can have between them.
    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i, j in itertools.product(reversed(range(len(old))), reversed(range(len(new)))):
        best[i][j] = max(best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + _likeness(old[i], new[j]))
    i = j = 0
    while i < len(old) or j < len(new):
        if i < len(old) and j < len(new) and best[i][j] == best[i + 1][j + 1] + _likeness(old[i], new[j]):
            yield old[i], new[j]
            i, j = i + 1, j + 1
        elif j == len(new) or (i < len(old) and best[i][j] == best[i + 1][j]):
            yield old[i], ""
            i += 1
        else:
            yield "", new[j]
            j += 1


def _likeness(one: str, other: str) -> float:
    """Just over 0 for pieces with no word in common, so that a rewrite is one edit and not two."""
    words, others = (set(re.findall(r"\w+", text.lower())) for text in (one, other))
    return 0.01 + (one == other) + len(words & others) / max(1, len(words | others))
