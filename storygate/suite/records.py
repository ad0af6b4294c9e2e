"""A list of mappings, from any of the file formats that hold cases."""

import json
import posixpath
from collections.abc import Iterable, Iterator
from typing import Any

from storygate.errors import StorygateError
from storygate.result import Notice
from storygate.suite.table import read_table
from storygate.suite.text import decode, slip_in
from storygate.suite.values import JsonFloat
from storygate.suite.yaml import MAX_DEPTH, Document, Location, parse_yaml, too_deep

TABLES = (".csv", ".tsv")
Placed = tuple[str, Any]  # where it stands, in words, and the record


def placed_records(name: str, data: bytes, notices: list[Notice] | None = None) -> Iterator[Placed]:
    """What the table reader had to guess is added to `notices`, by the time that the last record is read."""
    suffix = posixpath.splitext(name)[1].lower()
    if suffix not in (*TABLES, ".jsonl", ".json", ".yml", ".yaml"):
        raise StorygateError(f"{name}: this kind of file can't be read. Save it as .yml, .json, .jsonl, .csv or .tsv.")
    text = decode(name, data)
    if suffix in TABLES:
        rows = read_table(name, text, [] if notices is None else notices)
        return _checked((f"{name}, line {line}", row) for line, row in rows)
    if suffix == ".jsonl":
        lines = ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
        return _checked((f"{name}, line {number}", parse_json(name, line, number)) for number, line in lines)
    document = Document(name, parse_json(name, text)) if suffix == ".json" else parse_yaml(name, text, holds_cases=True)
    wrapped = isinstance(document.value, dict) and list(document.value) == ["cases"]
    return listed_records(document, ("cases",) if wrapped else ())


def listed_records(document: Document, at: Location) -> Iterator[Placed]:
    items = (document.value[at[0]] if at else document.value) or []
    if not isinstance(items, list):
        raise StorygateError(f"{document.name} must hold a list, with one mapping of fields for each entry.")
    places = (f"line {document.line((*at, n))}" if document.lines else f"entry {n + 1}" for n in range(len(items)))
    return _checked((f"{document.name}, {place}", item) for place, item in zip(places, items, strict=True))


def parse_json(name: str, text: str, first_line: int = 1) -> Any:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            raise StorygateError(f"{name}: `{max(mapping, key=keys.count)}` is given twice in one object. Remove one.")
        return mapping

    try:
        return json.loads(text, object_pairs_hook=once_each, parse_float=JsonFloat.parse)
    except json.JSONDecodeError as error:
        layout = "A .jsonl file has one whole object on each line. " if name.lower().endswith(".jsonl") else ""
        advice = slip_in(text.split("\n")[error.lineno - 1]) or f"{layout}JSON has no comments or trailing commas."
        line = first_line + error.lineno - 1
        raise StorygateError(f"{name}, line {line}: not valid JSON: {error.msg}. {advice}") from None
    except ValueError:
        raise StorygateError(f"{name} holds a number with too many digits. Put it in quotes.") from None
    except RecursionError:
        raise too_deep(name) from None


def _checked(records: Iterable[Placed]) -> Iterator[Placed]:
    for place, record in records:
        if not isinstance(record, dict) or not record:
            raise StorygateError(f"{place}: each entry must be a mapping of fields, such as `hero: otter`.")
        level: list[Any] = [record]
        for _ in range(MAX_DEPTH):
            nested = (item.values() if isinstance(item, dict) else item for item in level)
            if not (level := [child for children in nested for child in children if isinstance(child, dict | list)]):
                break
        if level:
            raise too_deep(place)
        yield place, record
