"""Tables as spreadsheets save them."""

import contextlib
import csv
import io
import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from storygate.changes.git import MAX_FILE_BYTES
from storygate.errors import StorygateError

Row = tuple[int, list[str]]  # its first line, and its cells up to the last one that is filled
_SEPARATORS = "\t;,|"
_LEADING_ROWS = 50
_MOST_TITLE_ROWS = 20
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?([eE][+-]?\d\d?)?", re.ASCII)
_FENCE = re.compile(r"```\w*")  # round a table that was pasted from a chat
csv.field_size_limit(MAX_FILE_BYTES)


def read_table(name: str, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row under the header, with its line."""
    separator = max(_SEPARATORS, key=lambda candidate: _fit(name, text, candidate))
    rows = _rows(name, text, separator)
    leading = list(itertools.islice(rows, _LEADING_ROWS))
    if not leading:
        return
    start = _header_index(leading)
    header_line, header = leading[start]
    if twice := [column for column, count in Counter(header).items() if column and count > 1]:
        raise StorygateError(f"{name}, line {header_line}: two columns are named `{twice[0]}`. Rename one.")
    for line, cells in itertools.chain(leading[start + 1 :], rows):
        if cells == header:
            continue
        pairs = list(itertools.zip_longest(header, cells, fillvalue=""))
        # An unnamed first column is a data frame's index.
        if stray := [cell for column, cell in pairs[1:] if cell and not column]:
            raise StorygateError(
                f"{name}, line {line}: {stray[0][:40]!r} has no column name above it in line {header_line}. "
                f"Name that column, or put quotes round a value that holds {separator!r}."
            )
        yield line, {column: _value(column, cell, separator) for column, cell in pairs if column}


def _rows(name: str, text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if (
                cells
                and not (line == 1 and cells[0].startswith("sep="))
                and not _FENCE.fullmatch(separator.join(cells))
            ):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise StorygateError(
            f'{name}, line {line}: a quote is left open or misplaced ({error}). Inside quotes, write " as "".'
        ) from None


def _fit(name: str, text: str, separator: str) -> tuple[bool, int, bool]:
    """How well a separator explains the table: a header that it splits, and rows that fit under it."""
    rows: list[Row] = []
    with contextlib.suppress(StorygateError):
        rows.extend(itertools.islice(_rows(name, text, separator), _LEADING_ROWS))
    start = _header_index(rows)
    header = rows[start][1] if rows else []
    fitting = sum(1 < len(cells) <= len(header) for _, cells in rows[start:])
    if len(header) < 2 or fitting < 2:
        # One column: any separator inside a value is part of it, unless the header has one too.
        return False, 0, separator in text.partition("\n")[0] or separator == ","
    return _has_id(header), fitting - start, False


def _has_id(cells: list[str]) -> bool:
    return any(cell.lower() == "id" for cell in cells)


def _header_index(rows: list[Row]) -> int:
    """Rows above the header are titles and notes: narrower than the table, or set off from it by a gap."""
    usual = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0] if rows else 0

    def names_fields(index: int) -> bool:
        line, cells = rows[index]
        touches_next = index + 1 < len(rows) and rows[index + 1][0] == line + 1
        return touches_next and (len(cells) > 1 or usual == 1) and all(map(str.isidentifier, cells))

    def is_full(cells: list[str]) -> bool:
        return len(cells) >= usual and sum(map(bool, cells)) >= max(2, len(cells) - 1)

    leading = range(min(len(rows), _MOST_TITLE_ROWS))
    first = next((index for index in leading if names_fields(index) or is_full(rows[index][1])), 0)
    if rows and names_fields(first) and is_full(rows[first][1]):
        return first  # an `id` further down is then a value
    return next((index for index, (_, cells) in enumerate(rows[: first + 4]) if _has_id(cells)), first)


def _value(column: str, cell: str, separator: str) -> Any:
    if not cell or column.lower() == "id":
        return cell or None
    if separator == ";" and re.fullmatch(r"-?\d+,(\d\d?|\d{4,})", cell):
        return float(cell.replace(",", "."))  # a decimal comma is why a spreadsheet separates with semicolons
    if _NUMBER.fullmatch(cell) or cell.startswith("[") or (column.lower() == "taught_by" and cell.startswith("{")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell
