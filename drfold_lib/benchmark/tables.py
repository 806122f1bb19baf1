"""The user's tables of labels and of scores: TSV or CSV with a column of target ids."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.targets.reading import read_text

_ID_COLUMNS = ("id", "target")
_DELIMITERS = "\t,;|"
_MISSING = ("", "na", "n/a", "#n/a", "nan", "none", "null", "-")

#: A row's place, for messages, and its cells by column. A missing value is empty.
Line = tuple[str, dict[str, str]]


def read_table(
    path: Path, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> list[Line]:
    """The rows below the header. The id column, `id` or else `target`, is always under `id`."""
    lines = read_text(path).split("\n")
    start, delimiter, columns = _header(path, lines)
    for name in required:
        if name not in columns:
            raise InputError(f"{path}: has no {name} column; add one")
    if twice := [name for name in ("id", *required, *optional) if columns.count(name) > 1]:
        raise InputError(f"{path}: there are two {twice[0]} columns; remove or rename one")
    text = io.StringIO("\n".join(lines[start + 1 :]))
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = []
    try:
        for cells in reader:
            place, cells = (
                f"{path}, line {start + 1 + reader.line_num}",
                list(map(str.strip, cells)),
            )
            if any(cells[len(columns) :]):
                raise InputError(f"{place}: more cells than the header has; quote or remove one")
            row = dict.fromkeys(columns, "") | {
                name: cell
                for name, cell in zip(columns, cells, strict=False)
                if name == "id" or cell.lower() not in _MISSING
            }
            comment = cells and cells[0].startswith("#") and not any(cells[1:])
            if any(cells) and not comment and lines[start + reader.line_num] != lines[start]:
                rows.append((place, row))
    except csv.Error as error:
        raise InputError(f"{path}, line {start + 1 + reader.line_num}: {error}") from None
    return rows


def _header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line that has an id column beside another."""
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            columns = [cell.strip(" \t\"'#").lower() for cell in line.split(delimiter)]
            key = next((name for name in _ID_COLUMNS if name in columns), None)
            if key and len(columns) > 1:
                return index, delimiter, ["id" if name == key else name for name in columns]
    raise InputError(f"{path}: has no header with an id or target column; give a TSV or CSV table")
