"""How far bond lengths and angles are from their ideal values."""

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.metrics.ideal_geometry import ANGLES, BONDS
from drfold_lib.metrics.sites import unit
from drfold_lib.metrics.soundness import neighbour
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_INDEX, LETTERS, encode

#: An atom of the next residue is named with a `+`, and comes after the residue's own.
_SLOTS = ATOM_INDEX | {"+" + name: slot + len(ATOM_INDEX) for name, slot in ATOM_INDEX.items()}
#: Of each term: its letter, its atoms' slots and its ideal value.
_Table = tuple[Int[np.ndarray, " term"], Int[np.ndarray, "term corner"], Float[np.ndarray, " term"]]


def _table(ideal: dict[str, dict[tuple[str, ...], float]]) -> _Table:
    rows = [
        (LETTERS.index(letter), [_SLOTS[name] for name in names], value)
        for letter, terms in ideal.items()
        for names, value in terms.items()
    ]
    letters, slots, values = map(np.array, zip(*rows, strict=True))
    return letters, slots, values


_BONDS, _ANGLES = _table(BONDS), _table(ANGLES)


def bond_rmsd(structure: Structure) -> float | None:
    """In Å, over the bonds between heavy atoms."""
    (a, b), ideal = _terms(structure, _BONDS)
    return _root_mean_square(np.linalg.norm(a - b, axis=-1) - ideal)


def angle_rmsd(structure: Structure) -> float | None:
    """In degrees, over the angles between those bonds."""
    (a, b, c), ideal = _terms(structure, _ANGLES)
    cosines = np.einsum("tk,tk->t", unit(a - b), unit(c - b)).clip(-1, 1)
    return _root_mean_square(np.degrees(np.arccos(cosines)) - ideal)


def _terms(
    structure: Structure, table: _Table
) -> tuple[Float[np.ndarray, "corner term 3"], Float[np.ndarray, " term"]]:
    """The atoms of every term in the structure, and the terms' ideal values."""
    (letters, slots, ideal), own = table, structure.coordinates
    both = np.concatenate([own, neighbour(structure, own, 1)], axis=1).reshape(-1, 3)
    residue, term = np.nonzero(encode(structure.sequence)[:, None] == letters)
    return both.take(residue * len(_SLOTS) + slots[term].T, axis=0), ideal[term]


def _root_mean_square(errors: Float[np.ndarray, " term"]) -> float | None:
    errors = errors[np.isfinite(errors)]
    return float(np.sqrt((errors**2).mean())) if len(errors) else None
