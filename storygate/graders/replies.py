"""Reads a judge's reply. Anything in doubt is unreadable, never a score."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")
_THOUGHT = re.compile(
    r"\s*+(?:<(think|thinking|reasoning)>|(?=[^{`]))(?:.*?)</(?:think|thinking|reasoning)>", re.S | re.I
)
_OPEN_THOUGHT = re.compile(r"\s*<(think|thinking|reasoning)>", re.I)
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_ATTEMPTS = 200


class Unreadable(Exception):
    pass


@dataclass(frozen=True)
class Answer:
    value: float | bool
    reason: str


@dataclass(frozen=True)
class VarietyAnswer:
    score: float
    clusters: list[list[int]]  # positions in the order shown, from 0
    motifs: list[str]
    note: str


def _agreeing(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if mapping.setdefault(key.strip().lower(), value) != value:
            raise Unreadable(f"`{key[:60]}` is answered twice")
    return mapping


def _objects(text: str, keys: Collection[str]) -> Iterator[dict[str, Any]]:
    """Every JSON object outside a think block that answers one of `keys`."""
    position = thought.end() if (thought := _THOUGHT.match(text)) else 0
    if not thought and _OPEN_THOUGHT.match(text):
        raise Unreadable("its think block never ends")
    decoder = json.JSONDecoder(object_pairs_hook=_agreeing, strict=False)
    for _ in range(_MOST_ATTEMPTS):
        if not (start := _OBJECT_START.search(text, position)):
            return
        try:
            found, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
            if text[position : position + 80].partition('"')[0].lower() in keys and _looks_cut(text, start.start()):
                raise Unreadable("its JSON is broken or cut off") from None
            continue
        candidates = [found, *(inner for inner in found.values() if isinstance(inner, dict))]
        if answer := next((candidate for candidate in candidates if candidate.keys() & keys), None):
            yield answer
    raise Unreadable("it holds too many objects")


def _looks_cut(text: str, start: int) -> bool:
    return text.count("{", start) > text.count("}", start)


def _only(text: str, keys: Collection[str], read: Callable[[dict[str, Any]], T], gist: Callable[[T], object]) -> T:
    answers = [read(found) for found in _objects(text, {key.lower() for key in keys})]
    if not answers:
        raise Unreadable("it holds no JSON object with the answers")
    if any(gist(answer) != gist(answers[0]) for answer in answers):
        raise Unreadable("it holds two objects that disagree")
    return answers[-1]


def _score(name: str, value: object) -> float:
    if isinstance(value, str) and (number := re.fullmatch(r"\s*([0-9](?:\.[0-9]+)?)\s*(?:/\s*5\s*)?", value)):
        value = float(number[1])
    if isinstance(value, bool) or not isinstance(value, int | float) or not 1 <= value <= 5:
        raise Unreadable(f"`{name}` has no score from 1 to 5")
    return float(value)


def _found(name: str, value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "false", "yes", "no"):
        raise Unreadable(f"`{name}` has no `found` of true or false")
    return word in ("true", "yes")


def _words(value: object) -> str:
    return value[:2000] if isinstance(value, str) else ""


def read_answers(text: str, axes: Collection[str], traps: Collection[str]) -> dict[str, Answer]:
    def answer(name: str, found: dict[str, Any]) -> Answer:
        key, parse = ("score", _score) if name in axes else ("found", _found)
        entry = found.get(name.lower())
        entry = entry if isinstance(entry, dict) else {key: entry}
        return Answer(parse(name, entry.get(key)), _words(entry.get("reason")))

    names = [*axes, *traps]
    return _only(
        text,
        names,
        lambda found: {name: answer(name, found) for name in names},
        lambda answers: [entry.value for entry in answers.values()],
    )


def read_variety(text: str, shown: int) -> VarietyAnswer:
    positions = {str(position + 1): position for position in range(shown)}

    def listed(value: object) -> list[Any]:
        return value if isinstance(value, list) else []

    def cluster(labels: object) -> list[int]:
        known = (positions.get(str(label).strip(" #")) for label in listed(labels))
        return sorted({position for position in known if position is not None})

    def answer(found: dict[str, Any]) -> VarietyAnswer:
        clusters = [members for members in map(cluster, listed(found.get("duplicate_clusters"))) if len(members) > 1]
        motifs = [motif[:200] for motif in map(_words, listed(found.get("repeated_motifs"))) if motif]
        score = _score("variety_score", found["variety_score"])
        return VarietyAnswer(score, clusters[:shown], motifs[:20], _words(found.get("note")))

    return _only(text, ["variety_score"], answer, lambda found: found.score)
