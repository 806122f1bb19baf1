"""Whether a model is a chemically possible RNA.

A model is sound when it has every heavy atom, right chirality, each O3'-P link within 0.2 Å of
1.6 Å, and no two heavy atoms of different residues within 2.2 Å apart from that link. A chain
may start with a hydroxyl in place of its phosphate.
"""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.structure.frames import N
from drfold_lib.structure.geometry import cross
from drfold_lib.structure.model import Structure
from drfold_lib.structure.neighbours import close_pairs
from drfold_lib.structure.nucleotides import (
    ATOM_INDEX,
    ATOM_MASK,
    ATOM_NAMES,
    PHOSPHATE_SLOTS,
    UNKNOWN,
    encode,
)

LINK_TARGET = 1.6
LINK_TOLERANCE = 0.2
MIN_SEPARATION = 2.2
#: Limits tightened by this many Å still hold after a file has rounded the coordinates.
ROUNDING_MARGIN = 0.02
#: Neighbours of each centre, in the order that gives β-D-ribose a positive triple product.
_CENTRES = {
    "C1'": ("N", "O4'", "C2'"),
    "C2'": ("C3'", "C1'", "O2'"),
    "C3'": ("C4'", "C2'", "O3'"),
    "C4'": ("C5'", "C3'", "O4'"),
}
_CENTRE_SLOTS = np.array(
    [
        [ATOM_INDEX.get(name, -1) for name in (centre, *around)]
        for centre, around in _CENTRES.items()
    ]
)


@dataclass(frozen=True, eq=False)
class Fault:
    """One kind of fault, wherever it occurs."""

    message: str
    residues: Int[np.ndarray, " faulty"]


def soundness_faults(structure: Structure, margin: float = 0.0) -> list[str]:
    """One line for each kind of fault; none if the model is sound.

    `margin` tightens every limit by that many Å (Å³ for chirality).
    """
    return [fault.message for fault in find_faults(structure, margin)]


def find_faults(structure: Structure, margin: float = 0.0) -> list[Fault]:
    """As `soundness_faults`, with the residues concerned."""
    checks = (
        _missing_atoms(structure),
        _inverted_centres(structure, margin),
        _bad_links(structure, margin),
        _overlaps(structure, margin),
    )
    return [fault for fault in checks if fault is not None]


def required_links(structure: Structure) -> Bool[np.ndarray, " res-1"]:
    """Whether each residue must be bonded to the next: not across chains or unresolved gaps."""
    consecutive = (np.diff(structure.numbers) <= 1) & (np.diff(structure.chain_index) == 0)
    return consecutive | structure.linked


def neighbour(
    structure: Structure, points: Float[np.ndarray, "res 3"], step: int
) -> Float[np.ndarray, "res 3"]:
    """For each residue, the point of the next (1) or previous (-1) one; NaN if it has none."""
    shifted = np.roll(points, -step, axis=0)
    shifted[~np.roll(np.r_[required_links(structure), structure.is_circular], step < 0)] = np.nan
    return shifted


def hydroxyl_ends(structure: Structure) -> Bool[np.ndarray, " res"]:
    """The residues that start a chain, or follow a gap, with their C5' and without a phosphate."""
    present = structure.present
    bare = ~present[:, PHOSPHATE_SLOTS].any(1) & present[:, ATOM_INDEX["C5'"]]
    return bare & np.r_[True, ~required_links(structure)]


def _placed(structure: Structure) -> Bool[np.ndarray, "res atom"]:
    return np.isfinite(structure.coordinates @ np.ones(3))


def _missing_atoms(structure: Structure) -> Fault | None:
    letters = encode(structure.sequence)
    missing = ATOM_MASK[letters] & ~_placed(structure)
    missing[hydroxyl_ends(structure), PHOSPHATE_SLOTS] = False
    residues = np.flatnonzero(missing.any(-1) | (letters == UNKNOWN))
    if not len(residues):
        return None
    first = residues[0]
    atom = ATOM_NAMES[missing[first].argmax()] if missing[first].any() else "a known base"
    example = f"{structure.label(first)} lacks {atom}"
    return Fault(f"residues with missing heavy atoms: {len(residues)} ({example})", residues)


def _inverted_centres(structure: Structure, margin: float) -> Fault | None:
    points = np.concatenate([structure.coordinates, structure.beads[:, N, None]], axis=1)
    centre, a, b, c = points[:, _CENTRE_SLOTS].transpose(2, 0, 1, 3)
    volumes = ((a - centre) * cross(b - centre, c - centre)).sum(-1)
    residues, centres = np.nonzero(volumes <= margin)
    if not len(residues):
        return None
    example = f"{list(_CENTRES)[centres[0]]} of {structure.label(residues[0])}"
    return Fault(f"centres with wrong chirality: {len(residues)} ({example})", np.unique(residues))


def _bad_links(structure: Structure, margin: float) -> Fault | None:
    lengths = np.linalg.norm(structure.atom("P")[1:] - structure.atom("O3'")[:-1], axis=-1)
    errors = np.abs(lengths - LINK_TARGET)
    bad = np.flatnonzero(required_links(structure) & (errors > LINK_TOLERANCE - margin))
    if not len(bad):
        return None
    worst = bad[errors[bad].argmax()]
    example = f"{lengths[worst]:.2f} Å after {structure.label(worst)}"
    return Fault(f"O3'-P links of a wrong length: {len(bad)} ({example})", np.union1d(bad, bad + 1))


def _overlaps(structure: Structure, margin: float) -> Fault | None:
    residue, slot = np.nonzero(_placed(structure))
    points = structure.coordinates[residue, slot]
    i, j = close_pairs(points, MIN_SEPARATION + margin).T
    link = (slot[i] == ATOM_INDEX["O3'"]) & (slot[j] == ATOM_INDEX["P"])
    link &= (residue[j] == residue[i] + 1) & np.r_[required_links(structure), False][residue[i]]
    if structure.is_circular:
        link |= (i == 0) & (residue[j] == len(structure) - 1) & (slot[j] == ATOM_INDEX["O3'"])
    overlapping = (residue[i] != residue[j]) & ~link
    i, j = i[overlapping], j[overlapping]
    if not len(i):
        return None
    distances = np.linalg.norm(points[i] - points[j], axis=-1)
    worst = distances.argmin()
    first, second = (
        f"{ATOM_NAMES[slot[atom]]} of {structure.label(residue[atom])}"
        for atom in (i[worst], j[worst])
    )
    example = f"{first} is {distances[worst]:.2f} Å from {second}"
    return Fault(
        f"overlapping atom pairs: {len(i)} ({example})", np.union1d(residue[i], residue[j])
    )
