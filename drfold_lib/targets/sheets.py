"""Target sheets: TSV or CSV with a header row."""

import csv
import difflib
import itertools
from collections.abc import Iterator

from drfold_lib.errors import InputError
from drfold_lib.targets.target import Record

_REQUIRED = ("id", "sequence")
_OPTIONAL = ("structure", "native")
#: Columns that would change the prediction if it could use them.
_UNSUPPORTED = ("msa", "restraints", "models")
_COLUMNS = _REQUIRED + _OPTIONAL + _UNSUPPORTED
#: How R and spreadsheets write a missing value. Such text is a fine id.
_MISSING = ("", "na", "n/a", "#n/a", "nan", "none", "null", "-")
_DELIMITERS = "\t,;|"
_MAX_TITLE_LINES = 100


def find_header(lines: list[str]) -> tuple[int, str] | None:
    """The index of the header row and its delimiter, if these lines are a sheet."""
    for index, line in enumerate(lines[:_MAX_TITLE_LINES]):
        if line.lstrip().startswith(">"):
            break
        for delimiter in _DELIMITERS:
            if set(_REQUIRED) <= set(map(_column, line.split(delimiter))):
                return index, delimiter
    return None


def sheet_records(lines: list[str], header: int, delimiter: str) -> Iterator[Record]:
    """The rows below the header. Columns that we do not know are the user's notes."""
    rows = _rows(lines, header, delimiter)
    columns = [_column(cell) for cell in next(rows)[1]]
    _check_columns(columns, header + 1)
    for line, cells in rows:
        comment = cells and cells[0].startswith("#") and not any(cells[1:])
        if any(cells) and not comment and list(map(_column, cells)) != columns:
            yield _record(line, columns, cells)


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # A sequence that is too long must fail alone, not stop the reader.
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    ended = (f"{line.rstrip()}\n" for line in lines[start:])
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; put quotes around a whole cell only") from None


def _column(cell: str) -> str:
    return cell.strip().strip("\"'#").strip().lower()


def _check_columns(columns: list[str], line: int) -> None:
    others = [column for column in columns if column not in _COLUMNS]
    for name in _COLUMNS:
        if columns.count(name) > 1:
            raise InputError(f"line {line}: there are two {name} columns; remove or rename one")
        if name not in columns and (near := difflib.get_close_matches(name, others, 1, 0.88)):
            raise InputError(f"line {line}: unknown column {near[0]!r}; did you mean {name!r}?")


def _record(line: int, columns: list[str], cells: list[str]) -> Record:
    row = dict(itertools.zip_longest(columns, cells[: len(columns)], fillvalue=""))
    given = {name: cell for name, cell in row.items() if cell.lower() not in _MISSING}
    problem = ""
    if any(cells[len(columns) :]):
        problem = "the row has more cells than the header; quote a cell that holds the delimiter"
    elif unsupported := [name for name in _UNSUPPORTED if name in given]:
        problem = f"the {unsupported[0]} column is not supported; empty the cell"
    sequence, structure, native = (given.get(name, "") for name in ("sequence", *_OPTIONAL))
    return Record(line, row["id"], sequence, structure, native, problem)
