"""The nucleotides among a model's atoms, under the names of archives and of force fields."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import gemmi
import numpy as np
from jaxtyping import Float

from drfold_lib.errors import InputError
from drfold_lib.structure.nucleotides import ATOM_MASK, ATOM_NAMES, UNKNOWN, encode
from drfold_lib.structure.records import Atoms

#: In one model. A ribosome has under 8,000.
MAX_NUCLEOTIDES = 100_000
#: Residue names of the archive, of AMBER (with its terminal and lone forms) and of CHARMM.
_STANDARD = (
    {
        name: letter
        for letter, long in zip("ACGUN", ("ADE", "CYT", "GUA", "URA", "N"), strict=True)
        for name in (long, *(f"{r}{letter}{end}" for r in ("", "R") for end in ("", "5", "3")))
    }
    | {f"R{letter}N": letter for letter in "ACGU"}
    | {"URI": "U"}
)
#: Of the old archive, CHARMM and GROMOS; of GROMACS's and the first AMBER; and the α phosphate
#: of a 5' triphosphate.
_ATOM_SYNONYMS = (
    {"O1P": "OP1", "O2P": "OP2"}
    | {"O": "O2", "O1'": "O4'"}
    | {"PA": "P", "O1A": "OP1", "O2A": "OP2"}
)
_PRIMES = str.maketrans("*`", "''")
#: Pseudouridine hangs from C5, so its ring lies on uridine's turned over about N3-C6.
_PSEUDOURIDINE = {"C5": "N1", "N1": "C5", "C4": "C2", "C2": "C4", "O4": "O2", "O2": "O4"}
#: In Å: two records of one atom that are nearer than this are its alternative places.
_SAME_ATOM = 3.0
_SUGAR = {"C4'", "C3'", "C1'"}

_Points = Float[np.ndarray, "atom 3"]


@dataclass(eq=False, slots=True)
class Residue:
    """A nucleotide of a chain, or a ligand that looks like one."""

    chain: str
    segment: str
    terminals: int
    name: str
    number: int
    insertion_code: str
    hetero: bool
    #: Each atom's row in the model's `Atoms`, by name. Of alternative places, the first.
    atoms: dict[str, int]

    @property
    def is_standard(self) -> bool:
        return self.name in _STANDARD

    @property
    def label(self) -> str:
        return f"{self.chain}/{self.name}{self.number}{self.insertion_code}".strip("/ ")


def find_residues(atoms: Atoms) -> list[Residue]:
    """In the order of the file. A number that comes again is another residue, unless its records
    only add atoms or alternative places to the first."""
    residues: list[Residue] = []
    latest: dict[tuple[object, ...], Residue] = {}
    for residue in _runs(atoms):
        key = residue.chain, residue.segment, residue.number, residue.insertion_code
        if (earlier := latest.get(key)) and _adds_to(earlier, residue, atoms):
            if earlier.name == residue.name:
                earlier.atoms = residue.atoms | earlier.atoms
        elif _is_nucleotide(residue.name) or residue.atoms.keys() >= _SUGAR:
            residues.append(residue)
            latest[key] = residue
            if len(residues) > MAX_NUCLEOTIDES:
                raise InputError(
                    f"has over {MAX_NUCLEOTIDES:,} nt in a model, which is the limit; "
                    "save fewer chains"
                )
    for residue in residues:
        if _hangs_from_carbon(atoms.points, residue.atoms):
            residue.atoms = {_PSEUDOURIDINE.get(n, n): row for n, row in residue.atoms.items()}
    return residues


def coordinates_of(residues: list[Residue], points: _Points) -> Float[np.ndarray, "res atom 3"]:
    slots = [list(map(each.atoms.get, ATOM_NAMES, itertools.repeat(-1))) for each in residues]
    coordinates = np.concatenate([points, np.full((1, 3), np.nan)])[slots]
    coordinates[np.isnan(coordinates.sum(-1))] = np.nan
    return coordinates


def keep_own_atoms(sequence: str, coordinates: Float[np.ndarray, "res atom 3"]) -> None:
    """Remove the atoms that a modified base has and its parent lacks."""
    letters = encode(sequence)
    coordinates[~ATOM_MASK[letters] & (letters != UNKNOWN)[:, None]] = np.nan


def letter_of(residue: Residue, parent: Callable[[str], str]) -> str:
    """The residue's own or its parent's letter; for an unlisted residue, what its base shows."""
    if letter := _STANDARD.get(residue.name) or _STANDARD.get(parent(residue.name)):
        return letter
    listed, atoms = gemmi.find_tabulated_residue(residue.name), residue.atoms
    if listed.is_nucleic_acid() and (code := listed.one_letter_code.upper()) in "ACGUT":
        return code.replace("T", "U")
    marks = {"N6": "A", "O6": "G"} if "N9" in atoms else {"N4": "C", "O4": "U", "S4": "U"}
    return next((letter for atom, letter in marks.items() if atom in atoms), "N")


def _runs(atoms: Atoms) -> Iterator[Residue]:
    """Each stretch of records with one residue's name and number, but for protein and water."""
    labels = [atoms.chain, atoms.segment, atoms.terminals]
    labels += [atoms.residue, atoms.number, atoms.insertion_code]
    changes = np.any([column[1:] != column[:-1] for column in labels], axis=0)
    starts = np.flatnonzero(np.concatenate([[True], changes]))
    stops = [*starts[1:].tolist(), len(atoms.name)]
    fields = (column[starts].tolist() for column in (*labels, atoms.hetero))
    for start, stop, chain, segment, terminals, name, number, code, hetero in zip(
        starts.tolist(), stops, *fields, strict=True
    ):
        if _is_protein_or_water(name):
            continue
        names = list(map(_atom_name, atoms.name[start:stop].tolist()))
        for rows in _cut_at_repeats(names, start, atoms):
            yield Residue(
                *(_word(chain), _word(segment), terminals, _word(name).upper()),
                *(_number(_word(number)), _word(code) or " ", hetero, rows),
            )


def _cut_at_repeats(names: list[str], start: int, atoms: Atoms) -> list[dict[str, int]]:
    """Neighbours may share a name and a number. The second starts where an atom comes again."""
    parts = [dict(zip(names, itertools.count(start)))]
    if len(parts[0]) < len(names):
        parts = [{}]
        for row, name in enumerate(names, start):
            first = parts[-1].setdefault(name, row)
            if (
                name == names[0]
                and atoms.alternative[first] == atoms.alternative[row]
                and math.dist(atoms.points[first], atoms.points[row]) > _SAME_ATOM
            ):
                parts.append({name: row})
    return parts


def _adds_to(earlier: Residue, later: Residue, atoms: Atoms) -> bool:
    flags = atoms.alternative
    shared = earlier.atoms.keys() & later.atoms.keys()
    if not shared and earlier.name == later.name:
        return True
    if not shared:
        return all(flags[row].strip() for row in later.atoms.values())
    return all(flags[earlier.atoms[name]] != flags[later.atoms[name]] for name in shared)


@functools.lru_cache(maxsize=4096)
def _word(raw: bytes) -> str:
    """Without padding, or mmCIF's quotes."""
    word = raw.decode().strip()
    return word[1:-1].strip() if word.startswith(("'", '"')) else word


@functools.lru_cache(maxsize=4096)
def _atom_name(raw: bytes) -> str:
    name = _word(raw).upper().translate(_PRIMES)
    return _ATOM_SYNONYMS.get(name, name)


@functools.lru_cache(maxsize=4096)
def _is_protein_or_water(raw: bytes) -> bool:
    listed = gemmi.find_tabulated_residue(_word(raw))
    return listed.is_amino_acid() or listed.is_water()


def _is_nucleotide(name: str) -> bool:
    return name in _STANDARD or gemmi.find_tabulated_residue(name).is_nucleic_acid()


def _number(text: str) -> int:
    """Past 9999, the PDB format goes on in base 36 from A000."""
    if text[:1].isalpha():
        return int(text, 36) - int("A000", 36) + 10_000
    return int(text) if text.lstrip("-").isdecimal() else 0


def _hangs_from_carbon(points: _Points, atoms: dict[str, int]) -> bool:
    def within(name: str, limit: float) -> bool:
        return name in atoms and math.dist(sugar, points[atoms[name]].tolist()) < limit

    if "O4" not in atoms or "C1'" not in atoms:
        return False
    sugar = points[atoms["C1'"]].tolist()
    return within("C5", 1.8) and not within("N1", 2.5)
