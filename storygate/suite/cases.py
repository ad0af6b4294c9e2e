"""Cases, and their names."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from storygate.errors import StorygateError
from storygate.hashing import digest
from storygate.suite.config import TaughtBy
from storygate.suite.records import Placed

MAX_CASES = 10_000


@dataclass(frozen=True)
class Case:
    id: str
    fields: dict[str, Any]
    taught_by: TaughtBy | None = None
    from_table: bool = False

    @property
    def for_code(self) -> dict[str, Any]:
        """The fields for app code. A table's `Hero` column is there as `hero` too."""
        if not self.from_table:
            return self.fields
        return self.fields | {
            name.lower(): self.fields[name] for name in self.fields if spelled(self.fields, name.lower())
        }


def spelled(fields: Mapping[str, Any], name: str) -> str | None:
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
        raise StorygateError(f"{source} holds more than {MAX_CASES:,} cases, the limit. Split it into suites.")
    names = [_given_id(place, record) or _slug(record) for place, record in placed]
    uses = Counter(names)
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
            cases[name] = Case(name, fields, None if lesson is None else TaughtBy.model_validate(lesson), from_table)
        except ValidationError as error:
            problem = error.errors()[0]["msg"]
            raise StorygateError(f"{place}: `taught_by` takes a committed `file` and a `text`. {problem}.") from None
    return list(cases.values())


def _given_id(place: str, record: dict[str, Any]) -> str:
    value = record.get(spelled(record, "id") or "id")
    if isinstance(value, dict | list) or len(str(value)) > 200:
        raise StorygateError(f"{place}: `id` must be a number or a text of at most 200 characters.")
    return "" if value is None else str(value).strip()


def _slug(record: dict[str, Any]) -> str:
    """From the first text field, so that neither reordering cases nor adding a field renames one."""
    values = sorted((value for value in record.values() if value is not None), key=lambda v: not isinstance(v, str))
    words = re.findall(r"\w+", str(values[0])[:200].lower()) if values else []
    return "-".join(words[:6])[:40] or "case"
