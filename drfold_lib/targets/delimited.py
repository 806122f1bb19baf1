"""Tables with a header row, as spreadsheets, R and people save them."""

import csv
import difflib
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from drfold_lib.errors import InputError
from drfold_lib.targets.text import MAX_LINE

#: Lines above the header; and characters in a header.
_MAX_TITLE, _MAX_HEADER = 100, 20_000
#: A remark in brackets, as in `max (Å)`.
REMARK = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
#: That, a direction, and what people put around and between the words of a heading.
_DECORATION = re.compile(
    REMARK.pattern + r"|[53]['′’]?[\s_-]*(to|→|>|–|-)[\s_]*[53]|[53]['′’]|[\s\"'′’#_.:-]",
    re.IGNORECASE,
)
#: A blank row, or the one under a Markdown table's header.
_RULE = re.compile(r"|[:-]{6,}")


class Row(NamedTuple):
    line: int
    #: By the name of the column. A short row lacks the last ones.
    cells: dict[str, str]
    #: A fault in the row's layout, with its fix.
    problem: str


class Table(NamedTuple):
    #: The text above the header with the comments just below it, and the header's line.
    title: str
    line: int
    #: Each column's heading by its name, which is one of the layout's or else its own plain text.
    headings: dict[str, str]
    #: Without blank rows, comments and repeats of the header.
    rows: Iterator[Row]


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table. Its reader decides what becomes of any other."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    #: Other headings of a column.
    aliases: Mapping[str, str] = field(default_factory=dict)
    delimiters: str = "\t,;|"
    #: Headings that stand for a column only where no other does, the likeliest first.
    stand_ins: Sequence[tuple[str, str]] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return self.required + self.optional

    def read(self, lines: list[str]) -> Table | None:
        """None if these lines are no such table."""
        if (found := self.find_header(lines)) is None:
            return None
        index, delimiter = found
        split = _split(lines, index, delimiter)
        headings = next(split)[1]
        names = self._names(headings)
        self._check(names, index + 1)
        unique = [name + "#" * names[:k].count(name) for k, name in enumerate(names)]
        rows = self._rows(split, headings, unique, spaced=delimiter == " ")
        named = dict(zip(unique, headings, strict=True))
        below = lines[index + 1 : index + 1 + _MAX_TITLE]
        comments = itertools.takewhile(lambda line: line.startswith("#"), below)
        return Table("\n".join((*lines[:index], *comments)), index + 1, named, rows)

    def find_header(self, lines: list[str]) -> tuple[int, str] | None:
        """The index of the header row and its delimiter. A title's words are tried last."""
        above = title_lines(lines)
        for delimiters in (self.delimiters.replace(" ", ""), " " * (" " in self.delimiters)):
            for (index, line), delimiter in itertools.product(enumerate(above), delimiters):
                if set(self.required) <= set(self._names(line.split(delimiter))):
                    return index, delimiter
        return None

    def resembles_header(self, line: str) -> bool:
        cells = re.split(f"[{self.delimiters}]", line)
        return sum(map(bool, cells)) > 1 and not set(self.required).isdisjoint(self._names(cells))

    def _rows(
        self,
        split: Iterator[tuple[int, list[str]]],
        headings: list[str],
        names: list[str],
        spaced: bool,
    ) -> Iterator[Row]:
        header = [heading.lower() for heading in headings]
        read = [k for k, name in enumerate(names) if name in self.columns]
        for line, cells in split:
            if _RULE.fullmatch("".join(cells)) or (
                cells[0].startswith("#") and (spaced or not any(cells[1:]))
            ):
                continue
            if len(cells) == len(header) and [cell.lower() for cell in cells] == header:
                continue
            problem = ""
            if any(cells[len(names) :]):
                problem = "the row has more cells than the header; quote a cell with the delimiter"
            elif spaced and len(self.required) < len(cells) <= read[-1]:
                problem = "the row has fewer cells than the header; write NA for an empty one"
            yield Row(line, dict(zip(names, cells, strict=False)), problem)

    def _names(self, headings: list[str]) -> list[str]:
        plain = (_DECORATION.sub("", heading).lower() for heading in headings)
        names = [self.aliases.get(name, name) for name in plain]
        for stand_in, column in self.stand_ins:
            if stand_in in names and column not in names:
                names[names.index(stand_in)] = column
        return names

    def _check(self, names: list[str], line: int) -> None:
        others = [name for name in names if name not in self.columns]
        for name in self.columns:
            if names.count(name) > 1:
                raise InputError(f"line {line}: there are two {name} columns; remove or rename one")
            if name not in names and (near := difflib.get_close_matches(name, others, 1, 0.88)):
                raise InputError(f"line {line}: unknown column {near[0]!r}; did you mean {name!r}?")


def title_lines(lines: list[str]) -> list[str]:
    """The lines that may be a title or a header: the first, down to any FASTA record."""
    above = itertools.takewhile(lambda line: not line.lstrip().startswith(">"), lines[:_MAX_TITLE])
    return [line if len(line) <= _MAX_HEADER else "" for line in above]


def _split(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # A sequence that is too long must fail alone, not stop the reader.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    # Where spaces part the cells, a unit still belongs to the heading before it.
    header = re.sub(r" +(?=[(\[])", "", lines[start]) if delimiter == " " else lines[start]
    body = itertools.chain(
        [header.lstrip("# ") if delimiter == " " else header], lines[start + 1 :]
    )
    ended = (f"{line.rstrip()}\n" for line in body)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}; put quotes around a whole cell only") from None
