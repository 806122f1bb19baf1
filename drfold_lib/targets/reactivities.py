"""Chemical probing data, in the layouts of RNAstructure, ShapeMapper and ViennaRNA."""

import re
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.targets.delimited import Layout
from drfold_lib.targets.sequences import parse_chains, same_letters
from drfold_lib.targets.text import is_missing, located, number, position, read_text

Reactivities = tuple[float | None, ...]
#: RNAstructure writes -999 where there is no measurement, and reads all below this so.
_UNMEASURED = -500
#: Outside these, the values are raw intensities or mutation rates.
_MAX_MEDIAN, _MIN_HIGHEST, _ENOUGH_VALUES = 5.0, 0.1, 20
_TABLE = Layout(
    required=("position", "reactivity"),
    optional=("base",),
    aliases=dict.fromkeys(("pos", "index"), "position")
    | dict.fromkeys(("shape", "dms", "value", "normprofile"), "reactivity")
    | dict.fromkeys(("nt", "letter", "sequence"), "base"),
    stand_ins=[(name, kind) for kind in ("position", "base") for name in ("residue", "nucleotide")],
    delimiters="\t,;| ",
)
#: A line's number, and its cells: the position, the reactivity and the letter.
_Entry = tuple[int, str, str, str]


def read_reactivities(path: Path, sequence: str) -> Reactivities:
    """One value for each nucleotide of `sequence`; None where the file has none."""
    lines = read_text(path).split("\n")
    values: dict[int, float | None] = {}
    with located(path.name, ", "):
        for line, place, value, letter in _entries(lines, len(sequence)):
            with located(f"line {line}"):
                index = position(place, len(sequence))
                if index in values:
                    raise InputError(f"nucleotide {place} is listed twice; keep one")
                if letter and not same_letters(parse_chains(letter)[0][:1], sequence[index]):
                    raise InputError(
                        f"nucleotide {place} is {letter}, but {sequence[index]} in the sequence; "
                        "number them from 1, as in the target"
                    )
                values[index] = _value(value)
    with located(path.name):
        return _measured(tuple(map(values.get, range(len(sequence)))))


def parse_reactivities(text: str, length: int) -> Reactivities:
    """A list with a value for each nucleotide, as a cell of a sheet may hold."""
    cells = _cells(text.strip("[] "))
    if len(cells) != length:
        raise InputError(
            f"there are {len(cells)} reactivities and {length} nucleotides; "
            "give one for each, and NA where there is none"
        )
    return _measured(tuple(map(_value, cells)))


def _entries(lines: list[str], length: int) -> list[_Entry]:
    if header := _TABLE.find_header(lines):
        rows = list(_TABLE.rows(lines, *header))
        if wide := next((row for row in rows if row.problem), None):
            raise InputError(f"line {wide.line}: {wide.problem}")
        return [(line, c["position"], c["reactivity"], c["base"]) for line, c, _ in rows]
    numbered = ((line, _cells(text)) for line, text in enumerate(lines, start=1))
    split = [(line, cells) for line, cells in numbered if any(cells) and cells[0][:1] != "#"]
    first = next((k for k, (_, cells) in enumerate(split) if _is_value(cells[0])), len(split))
    split = split[first:]
    if len(split) == 1 and len(split[0][1]) == length:
        split = [(split[0][0], [cell]) for cell in split[0][1]]
    if split and all(len(cells) == 1 for _, cells in split):
        if len(split) != length:
            raise InputError(
                f"line {split[-1][0]}: {len(split)} values for {length} nucleotides; "
                "give one for each, or put its position before each"
            )
        return [(line, str(k), cells[0], "") for k, (line, cells) in enumerate(split, start=1)]
    return [_entry(line, cells) for line, cells in split]


def _entry(line: int, cells: list[str]) -> _Entry:
    """After the position, a letter is the nucleotide and the first other cell the reactivity."""
    letters = [cell for cell in cells[1:] if len(cell) == 1 and cell.isalpha()]
    values = [cell for cell in cells[1:] if cell not in letters]
    return line, cells[0], next(iter(values), ""), next(iter(letters), "")


def _cells(text: str) -> list[str]:
    """Commas separate cells only where nothing else does; elsewhere they are decimal marks."""
    text = text.replace('"', "").strip()
    for delimiter in (r"\s*[;|]\s*", r"\s*,\s+", r" *\t *", r"\s+", ","):
        if re.search(delimiter, text):
            return re.split(delimiter, text)
    return [text]


def _is_value(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+−]?[\d.,]+(e[-+]?\d+)?", cell, re.I)) or is_missing(cell)


def _value(cell: str) -> float | None:
    value = None if is_missing(cell) else number(cell, "a reactivity")
    return None if value is None or value < _UNMEASURED else value


def _measured(values: Reactivities) -> Reactivities:
    only_positions = values == tuple(range(1, len(values) + 1))
    if only_positions or all(value is None for value in values):
        raise InputError("no nucleotide has a reactivity; give a position and a value on each line")
    measured = sorted(value for value in values if value is not None)
    too_small = len(measured) >= _ENOUGH_VALUES and 0 < measured[-1] < _MIN_HIGHEST
    if too_small or measured[(len(measured) - 1) // 2] > _MAX_MEDIAN:
        raise InputError(
            f"the reactivities reach {measured[-1]:g}; normalise them, "
            "so that those of unpaired nucleotides are about 1"
        )
    return values
