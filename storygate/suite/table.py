"""Tables as spreadsheets save them."""

import contextlib
import csv
import io
import itertools
import json
import re
import statistics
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
    width: int  # with the empty cells after that
    after_gap: bool  # an empty row is above it

    @property
    def names(self) -> list[str]:
        return [cell.strip() for cell in self.cells]

    @property
    def names_id(self) -> bool:
        return "id" in map(str.lower, self.names)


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
    padded = f"{separator} " in re.sub(r'"[^"]*"', "", text.split("\n", header.line)[header.line - 1])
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
    line, after_gap = 1, False
    try:
        for cells in reader:
            width = len(cells)
            while cells and not cells[-1].strip():
                cells.pop()
            if cells and not _NOT_A_ROW.fullmatch(separator.join(cells)):
                yield _Row(line, [cell.rstrip(" ") for cell in cells] if padded else cells, width, after_gap)
            line, after_gap = reader.line_num + 1, not cells
    except csv.Error as error:
        raise StorygateError(
            f'{name}, line {line}: a quote is left open or misplaced ({error}). Inside quotes, write " as "".'
        ) from None


def _fit(name: str, text: str, separator: str) -> tuple[int, ...]:
    """How well a separator explains the table: by rows that fit under its header, then by fewer title rows."""
    rows: list[_Row] = []
    with contextlib.suppress(StorygateError):
        rows.extend(itertools.islice(_rows(name, text, separator), _LEADING_ROWS))
    start = _header_index(rows)
    if not rows or rows[start].width == 1:
        return ()
    below = rows[start + 1 :]
    fitting = sum(row.width > 1 and len(row.cells) <= len(rows[start].cells) for row in below)
    misfits = len(below) - fitting
    if start and fitting <= 2 * misfits:  # more likely one column, with the separator in some of its values
        return ()
    return fitting - misfits, -start, rows[start].width


def _header_index(rows: list[_Row]) -> int:
    """The first row that is not a title."""
    if not rows:
        return 0
    if all(row.after_gap for row in rows[1:]):  # in a double-spaced file, gaps set nothing off
        rows = [row._replace(after_gap=False) for row in rows]
    # In a tie the mode is the first that it meets, and titles are at the top.
    usual_width = statistics.mode(row.width for row in reversed(rows))
    usual_filled = statistics.mode(len(row.cells) for row in reversed(rows))

    def is_title(row: _Row, below: _Row) -> bool:
        if usual_width == 1 and (row.width == 1 or below.after_gap):
            return below.after_gap and not row.names[0].islower()  # in one column, only a gap sets a title off
        if len(row.cells) == 1:
            return usual_filled > 1 or len(below.cells) > 1
        if all(map(str.isidentifier, row.names)) and not below.after_gap:
            return False
        if len(row.cells) < usual_filled or row.names.count("") > 1:
            return True
        # A line such as `Exported,2024-05-01` is as wide as a table of two columns.
        has_figure = any(name[:1].isdigit() for name in row.names)
        return (has_figure and below.after_gap) or (below.names_id and not row.names_id)

    pairs = enumerate(itertools.pairwise(rows[:_MOST_TITLE_ROWS]))
    return next((index for index, (row, below) in pairs if not is_title(row, below)), 0)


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
