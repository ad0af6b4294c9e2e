"""Rows of a table that look like totals or units. They stay cases, since the guess may be wrong, but are named."""

import math
import re
from collections.abc import Iterator

from storygate.result import Notice
from storygate.suite.values import Record, as_number

_TOTAL = re.compile(
    r"(grand |sub-? ?)?(total[se]?|sum|average|avg|mean|count"
    r"|summe|gesamt\w*|somme|suma|totaal|razem|итого|合计|合計|总计)"
    r"( ?\(.*\)| \d+)?:?|\w+ total",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"\([^()]{1,20}\)|\[[^\[\]]{1,20}\]|-+|:?-{3,}:?|units?|text|string|number|int(eger)?", re.IGNORECASE
)
_MOST_NAMED = 5


def odd_rows(name: str, rows: list[tuple[int, Record]]) -> Iterator[Notice]:
    if len(rows) < 2:
        return
    records = [record for _, record in rows]
    found = {line: "totals" for line, record in rows if _is_labelled_total(record)}
    if _adds_up(records[-1], records[:-1]):
        found[rows[-1][0]] = "totals"
    if _holds_units(records[0], records[1:]):
        found[rows[0][0]] = "units"
    for line, record in [row for row in rows if row[0] in found][:_MOST_NAMED]:
        shown = ", ".join(str(value) for value in record.values() if value is not None)[:60]
        message = (
            f"{name}, line {line} ({shown}) looks like a row of {found[line]}, but is read as a case. "
            "Remove it if it isn't one."
        )
        yield Notice(kind="table", message=message)


def _number(value: object) -> float | None:
    number = as_number(value)
    return number if isinstance(number, int | float) and not isinstance(number, bool) else None


def _texts(record: Record) -> list[str]:
    """The cells that hold words."""
    return [value.strip() for value in record.values() if type(value) is str and re.search(r"[^\W\d]", value)]


def _is_labelled_total(record: Record) -> bool:
    """Its first word cell says so, and the others are figures such as `12 cases`."""
    label, *others = _texts(record) or [""]
    return bool(_TOTAL.fullmatch(label)) and all(re.match(r"[=\d]", text) for text in others)


def _adds_up(last: Record, above: list[Record]) -> bool:
    """A number is the sum of its column, and a cell that every other row fills is empty."""
    has_gap = any(value is None and all(row[column] is not None for row in above) for column, value in last.items())
    if len(above) < 2 or not has_gap:
        return False
    return any(
        math.isclose(total, sum(_number(row[column]) or 0 for row in above))
        for column, value in last.items()
        if (total := _number(value))
    )


def _holds_units(first: Record, below: list[Record]) -> bool:
    """Every filled cell is written like a unit, or is a word above a column of numbers."""

    def is_unit(column: str) -> bool:
        if type(cell := first[column]) is not str:
            return False
        values = [row[column] for row in below if row[column] is not None]
        above_numbers = bool(values) and all(_number(value) is not None for value in values)
        return bool(_UNIT.fullmatch(cell.strip())) or (above_numbers and not cell[0].isdigit())

    filled = [column for column, value in first.items() if value is not None]
    return bool(filled) and all(map(is_unit, filled))
