"""Chemical probing data, in the layouts of RNAstructure, ShapeMapper, ViennaRNA and RMDB."""

import re
from pathlib import Path
from typing import NamedTuple

from drfold_lib.errors import InputError
from drfold_lib.targets.delimited import Layout, Table
from drfold_lib.targets.positions import FROM_ZERO, find_residue
from drfold_lib.targets.rdat import is_rdat, rdat_values
from drfold_lib.targets.text import is_missing, located, number, read_lines

Reactivities = tuple[float | None, ...]
#: RNAstructure writes -999 where there is no measurement, and reads all below this so.
_UNMEASURED = -500
#: Outside these, the values are raw intensities or mutation rates.
_MAX_MEDIAN, _MIN_HIGHEST, _ENOUGH_VALUES = 5.0, 0.1, 20
#: Lines for each nucleotide, and more for titles and comments.
_LINES_EACH, _SPARE_LINES = 4, 1000
#: Headings of a position or of a letter.
_EITHER = ("residue", "nucleotide", "nt")
_TABLE = Layout(
    required=("position",),
    optional=("base", "chain"),
    aliases={"pos": "position", "chainid": "chain"} | dict.fromkeys(("letter", "sequence"), "base"),
    stand_ins=[(name, "position") for name in ("index", "number", "resnum", *_EITHER)]
    + [(name, "base") for name in _EITHER]
    + [("strand", "chain")],
    delimiters="\t,;| ",
)
#: Headings of numbers that are no reactivities; and of those that are, the surest first.
_OTHER = re.compile(
    r"err|std|\bs[de]m?\b|deviation|varian|depth|count|cover|reads|factor|entropy|probab|pair"
    r"|untreat|unmodif|control|background|denatur|dmso|nomod|^(?!.*norm).*\b(rate|mutation)"
    r"|%|percent|\blog(\d+|\b)|\b[pq].?val|protect"
)
_SUREST = (r"(?<!un)(?<!non.)(?<!not.)norm", r"react|shape|dms|value|1m7|2a3|\bnai\b", r"\w")
#: What a column of units may say.
_NO_UNIT = re.compile(r"norm.*|a\.?\s?u\.?|arbitrary.*|relative.*|1", re.IGNORECASE)
_OTHER_KIND = {"SHAPE": "dms", "DMS": "shape"}
_NUMBER = re.compile(r"[-+−]?[\d.,]*\d\.?(e[-+]?\d+)?", re.IGNORECASE)


class _Entry(NamedTuple):
    line: int
    value: str
    #: Empty where the values are simply in order.
    position: str = ""
    letter: str = ""
    chain: str = ""


def read_reactivities(path: Path, chains: tuple[str, ...], kind: str) -> Reactivities:
    """One value for each nucleotide; None where the file has none. `kind` is SHAPE or DMS."""
    lines, sequence = read_lines(path), "".join(chains)
    if is_rdat(lines):
        with located(path.name):
            values = {k: _value(cell) for k, cell in rdat_values(lines, sequence, kind).items()}
    elif sum(map(bool, lines)) > _LINES_EACH * len(sequence) + _SPARE_LINES:
        raise InputError(f"{path.name}: has far more rows than the target has nucleotides; cut it")
    else:
        with located(path.name, ", "):
            table = _TABLE.read(lines)
            values = _placed(_of_table(table, kind) if table else _of_lines(lines, kind), chains)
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


def _placed(entries: list[_Entry], chains: tuple[str, ...]) -> dict[int, float | None]:
    values: dict[int, float | None] = {}
    in_order, length = not any(each.position for each in entries), sum(map(len, chains))
    if entries and in_order and len(entries) != length:
        raise InputError(
            f"line {entries[-1].line}: {len(entries)} values for {length} nucleotides; "
            "give one for each, or put its position before each"
        )
    for count, each in enumerate(entries, start=1):
        with located(f"line {each.line}"):
            place = (str(count), chains, "") if in_order else (each.position, chains, each.chain)
            index = find_residue(*place, letter=each.letter)
            if index in values:
                raise InputError(f"nucleotide {each.position} is listed twice; keep one")
            values[index] = _value(each.value)
    return values


def _of_table(table: Table, kind: str) -> list[_Entry]:
    rows = list(table.rows)
    if faulty := next((row for row in rows if row.problem), None):
        raise InputError(f"line {faulty.line}: {faulty.problem}")
    filled = {name for row in rows for name, cell in row.cells.items() if _NUMBER.fullmatch(cell)}
    numeric = {name: text for name, text in table.headings.items() if name in filled}
    with located(f"line {table.line}"):
        if FROM_ZERO.search(f"{table.title} {table.headings['position']}"):
            raise InputError("the positions count from 0; number them from 1")
        column = _choose({n: text for n, text in numeric.items() if n not in _TABLE.columns}, kind)
    entries = []
    for line, cells, _ in rows:
        place, letter = cells.get("position", ""), cells.get("base", "")
        place, letter = ("", place) if _is_letter(place) else (place, letter * letter.isalpha())
        with located(f"line {line}"):
            _check_qualifiers(cells, kind)
        # A genome's forward strand is no chain.
        chain = cells.get("chain", "").removeprefix("+")
        entries.append(_Entry(line, cells.get(column, ""), place, letter, chain))
    return entries


def _check_qualifiers(cells: dict[str, str], kind: str) -> None:
    """A row may name a unit or a reagent that is not the one we would take."""
    for name, cell in cells.items():
        if name in ("unit", "units") and not (is_missing(cell) or _NO_UNIT.fullmatch(cell)):
            raise InputError(f"the unit is {cell[:40]!r}; give normalised reactivities, with none")
        if cell.lower() == _OTHER_KIND[kind]:
            raise InputError(f"{cell!r} is not {kind}; name the file under {cell.lower()}")


def _choose(headings: dict[str, str], kind: str) -> str:
    """The name of the one column of numbers that holds the reactivities."""
    words = {name: text.lower().replace("_", " ") for name, text in headings.items()}
    possible = [name for name in words if not _OTHER.search(words[name])]
    ranks = ([name for name in possible if re.search(sign, words[name])] for sign in _SUREST)
    best = next(filter(None, ranks), [])
    # Beside `shape_apo`, a column `holo` is as likely; beside plain `reactivity`, it is not.
    if len(best) == 1 and not re.search(rf"{_SUREST[0]}|^\w+$", words[best[0]].strip()):
        best = possible
    if len(best) != 1:
        among = ", ".join(repr(headings[name]) for name in best or headings) or "the columns"
        raise InputError(
            f"cannot tell which of {among} holds normalised reactivities; "
            "name that column reactivity, and remove the other numbers"
        )
    other = _OTHER_KIND[kind]
    if re.search(rf"\b{other}\b", words[best[0]]) and kind.lower() not in words[best[0]]:
        raise InputError(f"{headings[best[0]]!r} is not {kind}; name the file under {other}")
    return best[0]


def _of_lines(lines: list[str], kind: str) -> list[_Entry]:
    """Lines with no header that we know. One just above them may still name their last column."""
    numbered = ((line, _cells(text)) for line, text in enumerate(lines, start=1))
    split = [(line, cells) for line, cells in numbered if any(cells) and cells[0][:1] != "#"]
    first = next((k for k, (_, cells) in enumerate(split) if _is_data(cells)), len(split))
    title, split = split[:first][-1:], split[first:]
    if title and split and len(title[0][1]) == len(split[0][1]) <= 2:
        with located(f"line {title[0][0]}"):
            _choose({"only": title[0][1][-1]}, kind)
    if len(split) == 1 and len(split[0][1]) > 4:
        return [_Entry(split[0][0], cell) for cell in split[0][1]]
    alone = all(len(cells) == 1 for _, cells in split)
    return [_Entry(line, cells[0]) if alone else _entry(line, cells) for line, cells in split]


def _entry(line: int, cells: list[str]) -> _Entry:
    if _is_letter(cells[0]) and len(cells) == 2:
        return _Entry(line, cells[1], letter=cells[0])
    letters = list(filter(_is_letter, cells[1:]))
    values = [cell for cell in cells[1:] if not _is_letter(cell)]
    # ShapeMapper's .map has the position, the reactivity, its error and the nucleotide.
    is_map = len(cells) == 4 and letters == cells[3:]
    if any(values[1:]) and not is_map:
        raise InputError(
            f"line {line}: there are several numbers for one nucleotide; "
            "add a header that names the columns position and reactivity"
        )
    return _Entry(line, "".join(values[:1]), cells[0], "".join(letters[:1]))


def _cells(text: str) -> list[str]:
    """Commas separate cells only where nothing else does; elsewhere they are decimal marks."""
    text = text.replace('"', "").strip()
    for delimiter in (r"[;|]", r",\s", r"\t", r"\s+", ","):
        if re.search(delimiter, text):
            return [cell.strip() for cell in re.split(delimiter, text)]
    return [text]


def _is_letter(cell: str) -> bool:
    return len(cell) == 1 and cell.isalpha()


def _is_data(cells: list[str]) -> bool:
    def is_value(cell: str) -> bool:
        return bool(_NUMBER.fullmatch(cell)) or is_missing(cell)

    named = re.fullmatch(r"(\w:)?[ACGUTN]?\d*", cells[0], re.IGNORECASE)
    return (is_value(cells[0]) and cells[0] != "") or bool(named and is_value(cells[-1]))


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
