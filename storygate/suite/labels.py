"""People's scores of stored outputs: the sheet that they fill in, and reading it back."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from storygate.errors import StorygateError
from storygate.result import Result
from storygate.suite.records import placed_records
from storygate.suite.values import as_number

_OWN_COLUMNS = ("id", "case", "case_fields", "text")
_LONGEST_CELL = 32_000  # Excel holds 32,767 characters


@dataclass(frozen=True)
class Labels:
    scores: dict[str, dict[str, float]]  # by output id, then axis; the mean where several rows score one output
    unknown_columns: list[str]


def _column(axis: str) -> str:
    return f"{axis} score" if axis.casefold() in _OWN_COLUMNS else axis


def _as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    cell = cell if len(cell) <= _LONGEST_CELL else cell[:_LONGEST_CELL] + "… (cut to fit a cell)"
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell.startswith(("\t", "\r")) else cell


def labels_sheet(result: Result, axes: Sequence[str]) -> str:
    """It hides the judge's scores, and takes the cases in turn so that the first rows are a fair sample."""
    fields = {case.id: json.dumps(case.fields, ensure_ascii=False) for case in result.cases}
    outputs = {output.id: output for output in sorted(result.outputs, key=lambda output: output.number)}
    sheet = io.StringIO()
    sheet.write("\ufeff")  # or Excel misreads UTF-8
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerow([*_OWN_COLUMNS, *map(_column, axes)])
    for output in outputs.values():
        cells = (output.id, output.case, fields.get(output.case, ""), output.with_tool_calls())
        writer.writerow([*map(_as_text, cells), *[""] * len(axes)])
    return sheet.getvalue()


def read_labels(name: str, data: bytes, axes: Sequence[str]) -> Labels:
    exact = {_column(axis): axis for axis in axes}
    any_case = {column.casefold(): axis for column, axis in exact.items()}
    given: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    unknown: dict[str, None] = {}
    for place, record in placed_records(name, data):
        row = {str(column): value for column, value in record.items()}
        output = next((value for column, value in row.items() if column.casefold() == "id"), None)
        for column, value in row.items():
            if column.casefold() in _OWN_COLUMNS or value in (None, ""):
                continue
            if not (axis := exact.get(column) or any_case.get(column.casefold())):
                unknown[column] = None
            elif output is None:
                raise StorygateError(f"{place}: this row has no `id`. Keep the id column of the labels sheet.")
            else:
                given[str(output)][axis].append(_score(value, f"{place}, {column}"))
    if not given:
        raise StorygateError(f"{name} holds no scores. Put 1 to 5 in a column named for an axis: {', '.join(exact)}.")
    means = {output: {axis: fmean(scores) for axis, scores in row.items()} for output, row in given.items()}
    return Labels(means, list(unknown))


def _score(value: object, place: str) -> float:
    try:
        if 1 <= (score := float(str(as_number(value)))) <= 5:
            return score
    except ValueError:
        pass
    raise StorygateError(f"{place}: {str(value)[:40]!r} is not a score. Give 1 to 5, or leave it empty.")
