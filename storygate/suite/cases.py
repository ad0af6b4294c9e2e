"""Cases, and their names."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from storygate.errors import StorygateError
from storygate.hashing import digest
from storygate.suite.config import TaughtBy
from storygate.suite.records import Placed
from storygate.suite.values import Image, Numeral, Record, for_code, leaves
from storygate.suite.yaml import MAX_CASES, too_many_cases


@dataclass(frozen=True)
class Case:
    id: str
    fields: dict[str, Any]
    taught_by: TaughtBy | None = None
    from_table: bool = False
    spellings: dict[str, str] = field(default_factory=dict, compare=False)  # see `Record`
    suite_fields: frozenset[str] = field(default=frozenset(), compare=False, repr=False)  # that any case has

    @property
    def for_code(self) -> dict[str, Any]:
        """The fields for app code. An image is its data URL, and a table's `Hero` column is there as `hero` too."""
        fields: dict[str, Any] = for_code(self.fields)
        if not self.from_table:
            return fields
        return fields | {name.lower(): fields[name] for name in fields if spelled(fields, name.lower())}

    @cached_property
    def images(self) -> dict[str, str]:
        """Data URLs by field name, such as `photo` or `photos.0`. `fields` holds only each image's path and hash."""
        return {name: value.url for name, value in leaves(self.fields) if isinstance(value, Image)}

    @property
    def slot_names(self) -> frozenset[str]:
        """The names that make `{name}` a slot. A case that lacks one is then an error, not a prompt with a hole."""
        own = _names(self.fields)
        return self.suite_fields if own <= self.suite_fields else self.suite_fields | own

    def extended_by(self, other: "Case") -> "Case":
        """This case, with the fields that only `other` has."""
        added = {name: value for name, value in other.fields.items() if not spelled(self.fields, name)}
        spellings = {name: text for name, text in other.spellings.items() if name in added}
        return replace(self, fields=self.fields | added, spellings=self.spellings | spellings)


def _names(fields: dict[str, Any]) -> set[str]:
    """Cases from other tools keep their fields under `vars`."""
    return {*fields, *(fields["vars"] if isinstance(fields.get("vars"), dict) else ())}


def spelled(fields: Collection[str], name: str) -> str | None:
    """The key that stands for `name`: itself, or the only one that differs by letter case."""
    if name in fields:
        return name
    matches = [key for key in fields if key.lower() == name.lower()]
    return matches[0] if len(matches) == 1 else None


def make_cases(source: str, records: Iterable[Placed], from_table: bool = False) -> list[Case]:
    placed = list(itertools.islice(records, MAX_CASES + 1))
    if not placed:
        raise StorygateError(f"{source} holds no cases, so nothing could be checked. Add at least one.")
    if len(placed) > MAX_CASES:
        raise too_many_cases(source)
    names = [_given_id(place, record) or _slug(record) for place, record in placed]
    uses = Counter(names)
    suite_fields = frozenset(name for _, record in placed for name in _names(record))
    cases: dict[str, Case] = {}
    for name, (place, record) in zip(names, placed, strict=True):
        if _given_id(place, record):
            if name in cases:
                raise StorygateError(f"{place}: the id `{name}` is used twice. Give each case its own.")
        elif uses[name] > 1:
            stem = f"{name}-{digest(record)[:4]}"
            name = stem if stem not in cases else f"{stem}-{len(cases) + 1}"
        fields = dict(record)
        lesson = fields.pop(spelled(fields, "taught_by") or "taught_by", None)
        try:
            taught_by = None if lesson is None else TaughtBy.model_validate(lesson)
        except ValidationError as error:
            problem = error.errors()[0]["msg"]
            raise StorygateError(f"{place}: `taught_by` takes a committed `file` and a `text`. {problem}.") from None
        spellings = record.spellings if isinstance(record, Record) else {}
        cases[name] = Case(name, fields, taught_by, from_table, spellings, suite_fields)
    return list(cases.values())


def _given_id(place: str, record: dict[str, Any]) -> str:
    value = record.get(spelled(record, "id") or "id")
    if isinstance(value, dict | list) or len(str(value)) > 200:
        raise StorygateError(f"{place}: `id` must be a number or a text of at most 200 characters.")
    return "" if value is None else str(value).strip()


def _is_not_text(value: object) -> bool:
    return not isinstance(value, str) or isinstance(value, Numeral)


def _slug(record: dict[str, Any]) -> str:
    """From the first text field, so that neither reordering cases nor adding a field renames one."""
    values = sorted((value for value in record.values() if value is not None), key=_is_not_text)
    words = re.findall(r"\w+", str(values[0])[:200].lower()) if values else []
    return "-".join(words[:6])[:40] or "case"


def is_assertion(name: str) -> bool:
    """Is this the field in which another tool keeps a case's assertions?"""
    return name.lower() == "assert" or name.lower().startswith("__expected")
