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
_NO_VALUE = re.compile(r"n/?a|nan|none|null|unknown|tbd|[-?]+|#.*", re.IGNORECASE)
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
    """A number is the sum of its column. That can be chance, so the row also needs a label or an unusual gap."""
    has_label = any(_TOTAL.match(text) for text in _texts(last)[:1])
    has_gap = any(value is None and all(row[column] is not None for row in above) for column, value in last.items())
    if len(above) < 2 or not (has_label or has_gap):
        return False
    return any(
        math.isclose(total, sum(_number(row[column]) or 0 for row in above))
        for column, value in last.items()
        if (total := _number(value))
    )


def _holds_units(first: Record, below: list[Record]) -> bool:
    """Its cells are all written like units, or it has words above the columns of numbers, and no number."""
    cells = {column: value for column, value in first.items() if value is not None}
    if not cells or any(type(value) is not str for value in cells.values()):
        return False

    def is_word_above_numbers(column: str) -> bool:
        values = [row[column] for row in below if row[column] is not None]
        is_word = not re.search(r"\d", cells[column]) and not _NO_VALUE.fullmatch(cells[column].strip())
        return is_word and len(values) > 1 and all(_number(value) is not None for value in values)

    return all(_UNIT.fullmatch(cell.strip()) for cell in cells.values()) or any(map(is_word_above_numbers, cells))
