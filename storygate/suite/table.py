"""Tables as spreadsheets save them."""

import contextlib
import csv
import io
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from storygate.changes.git import MAX_FILE_BYTES
from storygate.errors import StorygateError
from storygate.result import Notice
from storygate.suite.odd_rows import odd_rows
from storygate.suite.values import JsonFloat, Numeral, Record, as_number, scalar

_SEPARATORS = ",\t;|"
_LEADING_ROWS = 50  # from which the separator and the header are found
_MOST_TITLE_ROWS = 20
_NOT_A_ROW = re.compile(r"sep=.?|```\w*")  # Excel's hint, and the fence round a table that was pasted from a chat
csv.field_size_limit(MAX_FILE_BYTES)


class _Row(NamedTuple):
    line: int
    cells: list[str]  # up to the last one that is filled

    @property
    def names(self) -> list[str]:
        return [cell.strip() for cell in self.cells]


def read_table(name: str, text: str, notices: list[Notice]) -> Iterator[tuple[int, Record]]:
    """Each row under the header, with its line. Guesses that could be wrong are added to `notices`."""
    usual = "\t" if name.lower().endswith(".tsv") else ","
    separator = max(_SEPARATORS, key=lambda candidate: (_fit(name, text, candidate), candidate == usual))
    if not (leading := list(itertools.islice(_rows(name, text, separator), _LEADING_ROWS))):
        return
    header = leading[_header_index(leading)]
    columns = header.names
    if twice := [column for column, count in Counter(columns).items() if column and count > 1]:
        raise StorygateError(f"{name}, line {header.line}: two columns are named `{twice[0]}`. Rename one.")
    if header is not leading[0]:
        message = (
            f"{name}: line {header.line} was taken as the header, and the text above it was skipped as a title. "
            "Put the column names in the first row."
        )
        notices.append(Notice(kind="table", message=message))

    # Spaces round a value are part of it, unless the header shows that they are the table's layout.
    padded = f"{separator} " in text.split("\n", header.line)[header.line - 1]
    records: list[tuple[int, Record]] = []
    for row in _rows(name, text, separator, padded=padded):
        if row.line <= header.line or row.names == columns:  # an export of several pages repeats its header
            continue
        pairs = list(itertools.zip_longest(columns, row.cells, fillvalue=""))
        # An unnamed first column is a data frame's index.
        if stray := [cell for column, cell in pairs[1:] if cell.strip() and not column]:
            raise StorygateError(
                f"{name}, line {row.line}: {stray[0][:40]!r} has no column name above it in line {header.line}. "
                f"Name that column, or put quotes round a value that holds {separator!r}."
            )
        records.append((row.line, _record(pairs, separator)))
        yield records[-1]
    notices += odd_rows(name, records)


def _rows(name: str, text: str, separator: str, *, padded: bool = True) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=padded, strict=True)
    line = 1
    try:
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells and not _NOT_A_ROW.fullmatch(separator.join(cells)):
                yield _Row(line, [cell.rstrip(" ") for cell in cells] if padded else cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise StorygateError(
            f'{name}, line {line}: a quote is left open or misplaced ({error}). Inside quotes, write " as "".'
        ) from None


def _fit(name: str, text: str, separator: str) -> int:
    """How well a separator explains the table: a header that it splits, and rows that fit under it."""
    rows: list[_Row] = []
    with contextlib.suppress(StorygateError):
        rows.extend(itertools.islice(_rows(name, text, separator), _LEADING_ROWS))
    start = _header_index(rows)
    if not rows or (width := len(rows[start].cells)) == 1:
        return 0
    fitting = sum(1 < len(row.cells) <= width for row in rows[start + 1 :])
    # With no row to bear it out, a split row further down is one value that holds the separator.
    return 0 if start and not fitting else max(0, _MOST_TITLE_ROWS + fitting - start)


def _header_index(rows: list[_Row]) -> int:
    """The header is the first row that is as wide as the table and is not set off from it by a gap."""
    leading = rows[:_MOST_TITLE_ROWS]
    usual = Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0] if rows else 0
    for index, (row, below) in enumerate(itertools.pairwise(leading)):
        set_off = below.line > row.line + 1
        names_fields = not set_off and all(map(str.isidentifier, row.names)) and (len(row.cells) > 1 or usual == 1)
        is_full = len(row.cells) >= usual and sum(map(bool, row.names)) >= max(2, len(row.cells) - 1)
        if names_fields and is_full:
            return index
        if names_fields or is_full:
            # A line such as `Exported,2024-05-01` is as wide as a table of two columns, but names no `id`.
            nearby = range(index, min(index + 4, len(rows)))
            return next((near for near in nearby if "id" in map(str.lower, rows[near].names)), index)
    return 0


def _record(pairs: list[tuple[str, str]], separator: str) -> Record:
    record = Record()
    for column, cell in pairs:
        if column:
            record[column] = _value(column, cell, separator)
            if isinstance(record[column], bool | list):
                record.spellings[column] = cell
    return record


def _value(column: str, cell: str, separator: str) -> Any:
    bare = cell.strip()
    if not bare or column.lower() == "id":
        return bare or None
    if separator == ";" and re.fullmatch(r"-?\d{1,15},(\d\d?|\d{4,})", bare):
        # A decimal comma is why a spreadsheet separates with semicolons. `1,500` could be either, and stays text.
        return Numeral.of(cell, float(bare.replace(",", ".")))
    if bare.startswith("[") or (column.lower() == "taught_by" and bare.startswith("{")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(bare, parse_float=JsonFloat.parse)
    value = scalar(bare)
    if cell == bare or isinstance(value, bool):
        return value
    return cell if type(value) is str else Numeral.of(cell, as_number(value))
