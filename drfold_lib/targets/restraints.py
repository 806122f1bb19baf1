"""The user's table of distances and contacts between residues or atoms."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from drfold_lib.errors import InputError
from drfold_lib.structure.model import CHAIN_NAMES
from drfold_lib.structure.nucleotides import BACKBONE_ATOMS, BASE_ATOMS, PAIR_CLASSES
from drfold_lib.targets.delimited import REMARK, Layout, Table
from drfold_lib.targets.positions import FROM_ZERO, find_residue
from drfold_lib.targets.target import ANY_PAIR, Restraint
from drfold_lib.targets.text import is_missing, located, number, read_lines

#: In Å: a contact, as in contact maps; the slack of a `distance`; and the `max` of a row with none.
CONTACT, _SLACK, UNBOUNDED = 8.0, 1.0, 10_000.0
MAX_RESTRAINTS = 5000
_ENDS = ("1", "2")
#: Columns that cannot change what a row means. An unnamed first one counts the rows.
_NOTES = re.compile(
    r"(?!.*(prob(?!e|ing)|score|confid|likel|dist|weight))"
    r"(note|comment|remark|descr|source|ref|citation|experiment|method|evidence).*"
    r"|(restraint)?(id|name|label|index|row|no|number)|origin|doi|pmid|date|author|lab|"
)
_ANGSTROM = re.compile(r"a|å|(a|å)ngstr(o|ö)e?ms?", re.IGNORECASE)
_NANOMETRE = re.compile(r"\b(nm|[Nn]anomet(re|er)s?)\b")
_KINDS = ("contact", "distance", "crosslink", "cross-link")
_PAIRS = {name.lower(): name for name in (*PAIR_CLASSES, ANY_PAIR)} | {"pair": ANY_PAIR}
TABLE = Layout(
    required=("residue1", "residue2"),
    optional=("chain1", "chain2", "atom1", "atom2", "min", "max", "distance", "weight")
    + ("unit", "kind", "pair"),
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
    | {"dist": "distance", "units": "unit", "type": "kind"}
    | dict.fromkeys(("class", "lw", "leontiswesthof", "basepair", "pairtype", "pairclass"), "pair"),
    delimiters="\t,;| ",
)


def read_restraints(path: Path, chains: tuple[str, ...]) -> tuple[Restraint, ...]:
    lines = read_lines(path, wanted=TABLE.find_header)
    restraints: list[Restraint] = []
    with located(path.name, ", "):
        if (table := TABLE.read(lines)) is None:
            raise InputError(
                "line 1: no header; name the columns residue1 and residue2, "
                "and if you need them atom1, atom2, min, max and weight"
            )
        with located(f"line {table.line}"):
            _check_remarks(table)
        first = next(iter(table.headings))
        notes = {name for name in table.headings if _NOTES.fullmatch(name) and (name or not first)}
        for line, cells, problem in table.rows:
            with located(f"line {line}"):
                if problem:
                    raise InputError(problem)
                if len(restraints) == MAX_RESTRAINTS:
                    raise InputError(f"too many restraints; give at most {MAX_RESTRAINTS}")
                for name in sorted(cells.keys() - notes - set(TABLE.columns)):
                    if not is_missing(cells[name]):
                        raise _unknown_column(table.headings[name])
                restraints.append(parse_restraint(cells, chains))
    return tuple(restraints)


def _check_remarks(table: Table) -> None:
    """The title and the headings may say that the numbers are not what we would take them for."""
    if FROM_ZERO.search(" ".join((table.title, *table.headings.values()))):
        raise InputError("the residues count from 0; number them from 1")
    if _NANOMETRE.search(table.title) and "unit" not in table.headings:
        raise InputError("the title speaks of nm; give Å (1 nm is 10 Å), or add a column unit")
    for heading in filter(None, map(table.headings.get, ("min", "max", "distance"))):
        if not all(_ANGSTROM.fullmatch(remark.strip()) for remark in REMARK.findall(heading)):
            raise InputError(f"the column {heading!r} is not in Å; give Å (1 nm is 10 Å)")
    if REMARK.search(heading := table.headings.get("weight", "")):
        raise InputError(
            f"the column {heading!r} may not hold strengths; if it does, name it weight"
        )


def _unknown_column(heading: str) -> InputError:
    if re.search("prob|score|conf|likel|coupl|rank|^p$", heading, re.IGNORECASE):
        return InputError(
            f"the column {heading!r} rates the rows, but every row is enforced; "
            "keep the rows that you trust, and remove the column"
        )
    return InputError(
        f"unknown column {heading!r}; name it notes, or one of {', '.join(TABLE.optional)}"
    )


def parse_restraint(cells: Mapping[str, str], chains: tuple[str, ...]) -> Restraint:
    """One row, by the names of its columns."""
    cells = {name: cell for name, cell in cells.items() if not is_missing(cell)}
    if cells.get("kind", "").lower() in _PAIRS:
        cells.setdefault("pair", cells.pop("kind"))
    if (kind := cells.get("kind", "contact").lower()) not in _KINDS:
        raise InputError(
            f"the kind (type) {kind!r} is unknown; write contact or distance, "
            "and give a min to keep two residues apart"
        )
    if kind == "distance" and cells.keys().isdisjoint(("min", "max", "distance")):
        raise InputError("the row is of the kind distance, but gives none; add a min or a max")
    first, second = (
        find_residue(cells.get(f"residue{end}", ""), chains, cells.get(f"chain{end}", ""))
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
    if "pair" in cells:
        return Restraint.base_pair(first, second, _pair_class(cells), weight)
    return Restraint(first, second, *_range(cells), first_atom, second_atom, weight)


def residue_labels(chains: tuple[str, ...]) -> list[str]:
    """Each residue as users write it: `12`, or `B:12` among several chains."""
    names: Iterable[str] = (f"{name}:" for name in CHAIN_NAMES) if len(chains) > 1 else ("",)
    numbered = zip(names, chains, strict=False)
    return [f"{name}{index + 1}" for name, chain in numbered for index in range(len(chain))]


def _pair_class(cells: Mapping[str, str]) -> str:
    if (name := _PAIRS.get(cells["pair"].lower())) is None:
        raise InputError(
            f"the pair {cells['pair']!r} is no Leontis-Westhof class; write {ANY_PAIR}, or c or t "
            "and then the edge of each residue from W, H and S, as in tSH"
        )
    if not cells.keys().isdisjoint(("atom1", "atom2", "min", "max", "distance")):
        raise InputError("the row has a pair and also atoms or distances; give each its own row")
    return name


def _atom(cell: str, letter: str) -> str:
    name = re.sub("[*′’]", "'", cell).upper()
    allowed = BACKBONE_ATOMS + BASE_ATOMS[letter]
    if name and name not in allowed:
        raise InputError(f"{letter} has no heavy atom {cell!r}; choose from {' '.join(allowed)}")
    return name


def _range(cells: Mapping[str, str]) -> tuple[float, float]:
    unit = cells.get("unit", "Å")
    if not (_ANGSTROM.fullmatch(unit) or _NANOMETRE.fullmatch(unit.lower())):
        raise InputError(f"the unit {unit!r} is unknown; write Å or nm")
    scale = 1 if _ANGSTROM.fullmatch(unit) else 10
    names = [name for name in ("min", "max", "distance") if name in cells]
    given = {name: scale * number(cells[name], name) for name in names}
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
