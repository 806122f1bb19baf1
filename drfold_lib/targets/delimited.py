"""Tables with a header row, as spreadsheets, R and people save them."""

import csv
import difflib
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from drfold_lib.errors import InputError

_MAX_TITLE_LINES = 100
#: A unit, as in `max (Å)`, and what people put around and between the words of a heading.
_DECORATION = re.compile(r"\(.*\)|[\s\"'#_-]")


class Row(NamedTuple):
    line: int
    #: By column; every column of the layout is there.
    cells: dict[str, str]
    #: A fault in the row's layout, with its fix.
    problem: str


class Column(NamedTuple):
    heading: str
    name: str
    first_value: str


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table. Any other column holds the user's notes."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    #: Other headings of a column.
    aliases: Mapping[str, str] = field(default_factory=dict)
    delimiters: str = "\t,;|"
    #: Headings that stand for a column only where no other does, the likeliest first.
    stand_ins: Sequence[tuple[str, str]] = ()

    def find_header(self, lines: list[str]) -> tuple[int, str] | None:
        """The index of the header row and its delimiter, if these lines are such a table."""
        for index, line in enumerate(lines[:_MAX_TITLE_LINES]):
            if line.lstrip().startswith(">"):
                break
            for delimiter in self.delimiters:
                if set(self.required) <= set(self.columns(line.split(delimiter))):
                    return index, delimiter
        return None

    def rows(self, lines: list[str], header: int, delimiter: str) -> Iterator[Row]:
        """The rows below the header, without blank ones, comments and repeats of the header."""
        rows = _split(lines, header, delimiter)
        columns = self.columns(next(rows)[1])
        self._check(columns, header + 1)
        for line, cells in rows:
            comment = (
                cells and cells[0].startswith("#") and (delimiter == " " or not any(cells[1:]))
            )
            if not any(cells) or comment or self.columns(cells) == columns:
                continue
            named = dict(itertools.zip_longest(columns, cells[: len(columns)], fillvalue=""))
            known = {name: named.get(name, "") for name in self.required + self.optional}
            wide = "the row has more cells than the header; quote a cell that holds the delimiter"
            yield Row(line, known, wide if any(cells[len(columns) :]) else "")

    def columns(self, headings: list[str]) -> list[str]:
        """What each heading means: one of our columns, or else its own plain text."""
        plain = (_DECORATION.sub("", heading).lower() for heading in headings)
        names = [self.aliases.get(name, name) for name in plain]
        for stand_in, column in self.stand_ins:
            if stand_in in names and column not in names:
                names[names.index(stand_in)] = column
        return names

    def survey(self, lines: list[str], header: int, delimiter: str) -> list[Column]:
        """Every column of the table, ours or not."""
        rows = (cells for _, cells in _split(lines, header, delimiter) if any(cells))
        headings, first = next(rows), next(rows, [])
        values = itertools.chain(first, itertools.repeat(""))
        self._check(names := self.columns(headings), header + 1)
        return list(map(Column, headings, names, values))

    def reads(self, column: Column) -> bool:
        return column.name in self.required + self.optional

    def _check(self, columns: list[str], line: int) -> None:
        known = self.required + self.optional
        others = [column for column in columns if column not in known]
        for name in known:
            if columns.count(name) > 1:
                raise InputError(f"line {line}: there are two {name} columns; remove or rename one")
            if name not in columns and (near := difflib.get_close_matches(name, others, 1, 0.88)):
                raise InputError(f"line {line}: unknown column {near[0]!r}; did you mean {name!r}?")


def _split(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # A sequence that is too long must fail alone, not stop the reader.
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    # Where spaces part the cells, a unit still belongs to the heading before it.
    header = re.sub(r" +\(", "(", lines[start]) if delimiter == " " else lines[start]
    ended = (f"{line.rstrip()}\n" for line in (header, *lines[start + 1 :]))
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; put quotes around a whole cell only") from None
