"""Where a chain ends. Every reader of structure files follows this one rule.

A chain ends at a new name. It also ends at a new segment, at `TER` and where the numbering
restarts, unless the two residues are bonded; and where the backbone jumps in space. Numbers that
skip ahead mark unresolved residues, and leave a gap within the chain.
"""

import itertools
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.errors import InputError
from drfold_lib.structure.model import Structure, spare_names
from drfold_lib.structure.nucleotides import ATOM_INDEX, LINK_LENGTH
from drfold_lib.structure.residues import Residue, coordinates_of, keep_own_atoms, letter_of

#: An atom of one nucleotide, an atom of the next, and the furthest apart in Å that a link lets
#: them be. The first two that a model has are measured.
_SPANS = (
    ("O3'", "P", LINK_LENGTH),
    ("O3'", "O5'", 2.6),
    ("C4'", "P", 3.9),
    ("C4'", "C4'", 7.0),
    ("C3'", "C3'", 7.0),
    ("P", "P", 7.5),
    ("C1'", "C1'", 9.5),
)
#: In Å: the longest O3'-P distance that is a bond.
_MAX_BOND = 2.5
#: A link that is stretched by this many Å has room for a missing nucleotide, and is a jump.
_MIN_JUMP = 2.5
#: One that is stretched by this many Å is named when it is closed.
_MIN_OPEN = 1.5
#: A rough model has many stretched links. A jump must also stand out from this quantile of them,
#: by this factor.
_ROUGH_QUANTILE, _ROUGH_FACTOR = 0.9, 6.0
#: In Å: neighbours' like atoms are 5 to 7 apart. Less than the first is a collapsed model, and
#: less than the second is that distance in nm.
_COLLAPSED, _IN_NM = 0.3, 1.2
_MAX_LISTED = 5
_NO_RNA = "holds no RNA residues; give a structure with an RNA chain"

_Coordinates = Float[np.ndarray, "res atom 3"]


class Chains(NamedTuple):
    structure: Structure
    #: The records behind each of its residues.
    residues: list[Residue]
    #: What a user could not tell from the file: jumps, new names, and nucleotides left out.
    notes: list[str]


def _stretch(coordinates: _Coordinates) -> Float[np.ndarray, " res-1"]:
    """By how many Å each residue is too far from the next to be linked; NaN if nothing tells."""
    stretch = np.full(len(coordinates) - 1, np.nan)
    for first, second, longest in _SPANS:
        if (unknown := np.isnan(stretch)).any():
            stretch[unknown] = _steps(coordinates, first, second)[unknown] - longest
    return np.maximum(stretch, 0.0)


def open_links(structure: Structure) -> list[str]:
    """The gaps between neighbours by number that end no chain, and so are closed in refinement."""
    stretch = _stretch(structure.coordinates)
    in_turn = (np.diff(structure.numbers) <= 1) & (np.diff(structure.chain_index) == 0)
    return _gaps(structure, stretch, in_turn & (stretch > _MIN_OPEN))


def listed(items: Collection[str]) -> str:
    """The first few, for a message."""
    more = f" and {len(items) - _MAX_LISTED} more" if len(items) > _MAX_LISTED else ""
    return ", ".join(itertools.islice(items, _MAX_LISTED)) + more


def rna_chains(
    found: list[Residue],
    points: Float[np.ndarray, "atom 3"],
    parent: Callable[[str], str],
    taken: Collection[str],
    jumps: bool = True,
) -> Chains:
    """The RNA among the residues, without DNA and ligands. A new name is none of those `taken`.

    Without `jumps`, a jump in space is a stretched link and ends nothing.
    """
    if not found:
        raise InputError(_NO_RNA)
    coordinates = coordinates_of(found, points)
    order = _in_chain_order(found, coordinates)
    found, coordinates = [found[row] for row in order], coordinates[order]
    kept = _rna(found, coordinates)
    if not kept.any():
        raise InputError(_NO_RNA)
    residues, coordinates = list(itertools.compress(found, kept)), coordinates[kept]
    _require_angstroms(coordinates)
    sequence = "".join(letter_of(residue, parent) for residue in residues)
    keep_own_atoms(sequence, coordinates)
    numbers = np.array([residue.number for residue in residues])
    stated, skips = _stated_ends(residues, coordinates), np.diff(numbers) > 1
    stretch = _stretch(coordinates)
    jumped = _jumps(stretch, ~stated & ~skips) & jumps
    names, renamed = _chain_names(residues, stated & ~skips, taken)
    unnamed = (stated | jumped) & (names[1:] == names[:-1])
    structure = Structure(
        sequence=sequence,
        coordinates=coordinates,
        chain_names=names,
        numbers=numbers,
        insertion_codes=np.array([residue.insertion_code for residue in residues]),
        pieces=np.r_[0, np.cumsum(unnamed)] if unnamed.any() else None,
    )
    notes = {
        "a gap in space ends the chain": _gaps(structure, stretch, jumped),
        "chains that shared a name were named": renamed,
        "left out as DNA, a ligand or without heavy atoms": [
            residue.label for residue in itertools.compress(found, ~kept)
        ],
    }
    return Chains(structure, residues, [f"{k}: {listed(v)}" for k, v in notes.items() if v])


def _gaps(
    structure: Structure, stretch: Float[np.ndarray, " res-1"], wanted: Bool[np.ndarray, " res-1"]
) -> list[str]:
    """The widest first."""
    return [
        f"{stretch[row] + LINK_LENGTH:.0f} Å between {structure.label(row)} and "
        f"{structure.label(row + 1)}"
        for row in sorted(np.flatnonzero(wanted).tolist(), key=lambda row: -stretch[row])
    ]


def _steps(coordinates: _Coordinates, first: str, second: str) -> Float[np.ndarray, " res-1"]:
    steps = coordinates[1:, ATOM_INDEX[second]] - coordinates[:-1, ATOM_INDEX[first]]
    return np.sqrt((steps * steps).sum(-1))


def _bonded(coordinates: _Coordinates) -> Bool[np.ndarray, " res-1"]:
    return _steps(coordinates, "O3'", "P") < _MAX_BOND


def _in_chain_order(residues: list[Residue], coordinates: _Coordinates) -> Int[np.ndarray, " res"]:
    """Each name's residues together. Some programs list modified residues last; those go back to
    where their numbers put them, if that is where they are bonded."""
    by_name: dict[str, list[int]] = {}
    for row, residue in enumerate(residues):
        by_name.setdefault(residue.chain, []).append(row)
    order = []
    for rows in by_name.values():
        by_number = sorted(rows, key=lambda row: residues[row].number)
        mends = by_number != rows and (
            _bonded(coordinates[by_number]).sum() > _bonded(coordinates[rows]).sum()
        )
        order += by_number if mends else rows
    return np.array(order)


def _stated_ends(residues: list[Residue], coordinates: _Coordinates) -> Bool[np.ndarray, " res-1"]:
    """After which residues the file itself ends a chain."""

    def ends(a: Residue, b: Residue, bonded: bool) -> bool:
        repeats = (b.number, b.insertion_code) == (a.number, a.insertion_code)
        parted = (a.segment, a.terminals) != (b.segment, b.terminals)
        # A file that gives every residue one number has none that restart.
        restarts = b.number < a.number or (repeats and numbered)
        return a.chain != b.chain or ((parted or restarts) and not bonded)

    numbered = len({residue.number for residue in residues}) > 1
    return np.array(list(map(ends, residues, residues[1:], _bonded(coordinates).tolist())), bool)


def _rna(residues: list[Residue], coordinates: _Coordinates) -> Bool[np.ndarray, " res"]:
    """A modified or hetero residue needs a neighbour, and a chain needs a ribonucleotide."""
    ends = _stated_ends(residues, coordinates)
    standard = np.array([residue.is_standard for residue in residues])
    plain = standard & ~np.array([residue.hetero for residue in residues])
    placed = ~np.isnan(coordinates[..., 0]).all(1)
    if plain.all():
        return placed
    in_turn = np.diff([residue.number for residue in residues]) == 1
    near = in_turn & (standard[1:] | standard[:-1]) & ~(_stretch(coordinates) > _MIN_JUMP)
    ties = ~ends & (_bonded(coordinates) | near)
    polymer = (plain | np.r_[ties, False] | np.r_[False, ties]) & placed
    ribose = standard | ~np.isnan(coordinates[:, ATOM_INDEX["O2'"], 0])
    chain = np.r_[0, np.cumsum(ends)]
    return polymer & np.isin(chain, chain[polymer & ribose])


def _jumps(
    stretch: Float[np.ndarray, " res-1"], expected: Bool[np.ndarray, " res-1"]
) -> Bool[np.ndarray, " res-1"]:
    """Which of the `expected` links are jumps."""
    usual = np.sort(stretch[expected & ~np.isnan(stretch)])
    roughness = usual[int(_ROUGH_QUANTILE * (len(usual) - 1))] if len(usual) else 0.0
    return expected & (stretch > _MIN_JUMP + _ROUGH_FACTOR * roughness)


def _chain_names(
    residues: list[Residue], new_strand: Bool[np.ndarray, " res-1"], taken: Collection[str]
) -> tuple[np.ndarray, list[str]]:
    """The file's names, but a strand whose name an earlier one has gets a spare one."""
    names, renamed, spare = [residues[0].chain], [], spare_names(taken)
    for before, residue, is_new in zip(residues, residues[1:], new_strand.tolist(), strict=False):
        if residue.chain != before.chain:
            names.append(residue.chain)
        elif is_new and residue.chain:
            names.append(next(spare))
            renamed.append(f"{names[-1]} from {residue.label} on")
        else:
            names.append(names[-1])
    return np.array(names), renamed


def _require_angstroms(coordinates: _Coordinates) -> None:
    for atom in ("C4'", "C3'", "P", "C1'"):
        steps = _steps(coordinates, atom, atom)
        if len(steps := np.sort(steps[~np.isnan(steps)])):
            step = steps[len(steps) // 2]
            if step < _COLLAPSED:
                raise InputError("its residues lie on top of each other; give coordinates in Å")
            if step < _IN_NM:
                raise InputError(
                    f"its nucleotides are {step:.2f} apart where RNA's are 6 Å, so its coordinates "
                    "are in nm; multiply them by 10 to give coordinates in Å"
                )
            return
