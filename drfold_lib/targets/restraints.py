"""The user's table of distances and contacts between residues or atoms."""

import itertools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.structure.model import CHAIN_NAMES
from drfold_lib.structure.nucleotides import BACKBONE_ATOMS, BASE_ATOMS
from drfold_lib.targets.delimited import Column, Layout
from drfold_lib.targets.sequences import same_letters
from drfold_lib.targets.target import Restraint
from drfold_lib.targets.text import is_missing, located, number, position, read_text

#: In Å: a contact, as in contact maps; the slack of a `distance`; and the `max` of a row with none.
CONTACT, _SLACK, UNBOUNDED = 8.0, 1.0, 10_000.0
MAX_RESTRAINTS = 5000
_ENDS = ("1", "2")
#: Headings that seem to be part of a restraint; and numbers that are no distances.
_MEANT = re.compile(r"dist|bound|limit|cutoff|range|length|chain|atom|\bm(in|ax)\b|\bnm\b|å|angstr")
_SCORE = re.compile(r"score|prob|^p$|conf|rank|count|reads|coupl|^[ie]d$|value")
_UNIT, _ANGSTROM = re.compile(r"\((.*)\)"), re.compile(r"\s*(a|å|(a|å)ngstr(o|ö)e?ms?)?\s*", re.I)
TABLE = Layout(
    required=("residue1", "residue2"),
    optional=("chain1", "chain2", "atom1", "atom2", "min", "max", "distance", "weight"),
    aliases={
        name + mark: f"{column}{end}"
        for column, names in {
            "residue": (
                "",
                "res",
                "resi",
                "resid",
                "residue",
                "pos",
                "position",
                "nt",
                "nucleotide",
            ),
            "chain": ("chain", "chainid"),
            "atom": ("atom", "atomname"),
        }.items()
        for name in names
        for end, marks in zip(_ENDS, ("1ia", "2jb"), strict=True)
        for mark in marks
        if name or mark in "ij"
    }
    | dict.fromkeys(("low", "lower", "minimum", "dmin", "mindistance", "mindist"), "min")
    | dict.fromkeys(("lowerbound", "lowerlimit", "lb"), "min")
    | dict.fromkeys(("upperbound", "upperlimit", "ub", "cutoff", "threshold"), "max")
    | dict.fromkeys(("high", "upper", "maximum", "dmax", "maxdistance", "maxdist"), "max")
    | {"dist": "distance"},
    delimiters="\t,;| ",
)


def read_restraints(path: Path, chains: tuple[str, ...]) -> tuple[Restraint, ...]:
    lines = read_text(path).split("\n")
    header = TABLE.find_header(lines)
    if header is None:
        raise InputError(
            f"{path.name}: no header; name the columns residue1 and residue2, "
            "and if you need them atom1, atom2, min, max and weight"
        )
    restraints = []
    with located(path.name, ", "):
        columns = TABLE.survey(lines, *header)
        with located(f"line {header[0] + 1}"):
            _check_columns(columns)
        for line, cells, problem in TABLE.rows(lines, *header):
            with located(f"line {line}"):
                if problem:
                    raise InputError(problem)
                restraints.append(parse_restraint(cells, chains))
    return tuple(restraints)


def _check_columns(columns: list[Column]) -> None:
    """A column that was not read, or not in Å, would silently make a row another restraint."""
    lengths = [each for each in columns if each.name in ("min", "max", "distance")]
    for each in lengths:
        if not all(map(_ANGSTROM.fullmatch, _UNIT.findall(each.heading))):
            raise InputError(f"the column {each.heading!r} is not in Å; give Å (1 nm is 10 Å)")
    # Numbers before the first of our columns count the rows.
    after = itertools.dropwhile(lambda each: not TABLE.reads(each), columns)
    numbers = [each for each in after if re.fullmatch(r"[\d.,]*\d", each.first_value)]
    for each in itertools.filterfalse(TABLE.reads, columns):
        may_be_length = not lengths and each in numbers and not _SCORE.search(each.name)
        if may_be_length or _MEANT.search(each.heading.lower().replace("_", " ")):
            raise InputError(
                f"unknown column {each.heading!r}; remove it, or name it one of "
                f"{', '.join(TABLE.optional)}, with distances in Å"
            )


def parse_restraint(cells: Mapping[str, str], chains: tuple[str, ...]) -> Restraint:
    """One row, by the names of its columns."""
    cells = {name: cell for name, cell in cells.items() if not is_missing(cell)}
    first, second = (
        _residue(cells.get(f"residue{end}", ""), cells.get(f"chain{end}", ""), chains)
        for end in _ENDS
    )
    if first == second:
        raise InputError("both ends are one nucleotide; restrain two different ones")
    sequence = "".join(chains)
    first_atom = _atom(cells.get("atom1", ""), sequence[first])
    second_atom = _atom(cells.get("atom2", ""), sequence[second])
    weight = number(cells.get("weight", "1"), "weight")
    if weight <= 0:
        raise InputError(f"weight is {weight:g}; give one above 0, or remove the row")
    return Restraint(first, second, *_range(cells), first_atom, second_atom, weight)


def residue_labels(chains: tuple[str, ...]) -> list[str]:
    """Each residue as users write it: `12`, or `B:12` among several chains."""
    names: Iterable[str] = (f"{name}:" for name in CHAIN_NAMES) if len(chains) > 1 else ("",)
    numbered = zip(names, chains, strict=False)
    return [f"{name}{index + 1}" for name, chain in numbered for index in range(len(chain))]


def _residue(cell: str, chain: str, chains: tuple[str, ...]) -> int:
    """A number with no chain counts through all chains."""
    named, _, digits = (part.strip() for part in cell.rpartition(":"))
    if named and chain and named != chain:
        raise InputError(f"{cell!r} is not in chain {chain!r}; name the chain once")
    names = list(CHAIN_NAMES[: len(chains)])
    if not (chain := named or chain):
        if digits[:1].upper() in names[1:] and digits[1:].isdecimal():
            raise InputError(f"write {digits[0]}:{digits[1:]} for a chain, or else {digits[1:]}")
        return _lettered(digits, "".join(chains))
    if chain not in names and (chain := chain.upper()) not in names:
        raise InputError(f"there is no chain {chain!r}; the chains are {', '.join(names)}")
    index = names.index(chain)
    starts = [0, *itertools.accumulate(map(len, chains))]
    with located(f"chain {chain}"):
        return starts[index] + _lettered(digits, chains[index])


def _lettered(cell: str, sequence: str) -> int:
    """`7`, or `U7` if that is its letter."""
    if not (match := re.fullmatch(r"([ACGUT])[ -]?(\d+)", cell.upper())):
        return position(cell, len(sequence))
    index = position(match[2], len(sequence))
    if not same_letters(match[1].replace("T", "U"), sequence[index]):
        raise InputError(
            f"nucleotide {match[2]} is {sequence[index]}, not {match[1]}; "
            "number them from 1, as in the target"
        )
    return index


def _atom(cell: str, letter: str) -> str:
    name = re.sub("[*′’]", "'", cell).upper()
    allowed = BACKBONE_ATOMS + BASE_ATOMS[letter]
    if name and name not in allowed:
        raise InputError(f"{letter} has no heavy atom {cell!r}; choose from {' '.join(allowed)}")
    return name


def _range(cells: Mapping[str, str]) -> tuple[float, float]:
    given = {
        name: number(cells[name], name) for name in ("min", "max", "distance") if name in cells
    }
    if any(value < 0 for value in given.values()):
        raise InputError("a distance is negative; give Å, from 0")
    if "distance" in given:
        if len(given) > 1:
            raise InputError("the row has both a distance and a range; keep one")
        return max(given["distance"] - _SLACK, 0.0), given["distance"] + _SLACK
    low, high = given.get("min", 0.0), given.get("max", UNBOUNDED if given.get("min") else CONTACT)
    if low > high:
        raise InputError(f"min is {low:g} and max {high:g}; exchange them")
    return low, high
