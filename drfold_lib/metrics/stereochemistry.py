"""How far bond lengths and angles are from their ideal values."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Float

from drfold_lib.metrics.ideal_geometry import ANGLES, BONDS
from drfold_lib.metrics.sites import unit
from drfold_lib.metrics.soundness import neighbour
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_INDEX


def bond_rmsd(structure: Structure) -> float | None:
    """In Å, over the bonds between heavy atoms."""
    return _root_mean_square(
        [np.linalg.norm(a - b, axis=-1) - ideal for (a, b), ideal in _terms(structure, BONDS)]
    )


def angle_rmsd(structure: Structure) -> float | None:
    """In degrees, over the angles between those bonds."""
    return _root_mean_square(
        [
            np.degrees(np.arccos((unit(a - b) * unit(c - b)).sum(-1).clip(-1, 1))) - ideal
            for (a, b, c), ideal in _terms(structure, ANGLES)
        ]
    )


def _terms(
    structure: Structure, table: dict[str, dict[tuple[str, ...], float]]
) -> Iterator[tuple[Float[np.ndarray, "corner res term 3"], Float[np.ndarray, " term"]]]:
    """For each residue type, the atoms of every term and the terms' ideal values."""
    own = structure.coordinates
    both = np.concatenate([own, neighbour(structure, own, 1)], axis=1)
    slots = ATOM_INDEX | {"+" + name: slot + own.shape[1] for name, slot in ATOM_INDEX.items()}
    for letter, terms in table.items():
        residues = both[np.array(list(structure.sequence)) == letter]
        atoms = residues[:, [[slots[name] for name in names] for names in terms]]
        yield np.moveaxis(atoms, 2, 0), np.array(list(terms.values()))


def _root_mean_square(parts: list[Float[np.ndarray, "res term"]]) -> float | None:
    errors = np.concatenate([part[np.isfinite(part)] for part in parts])
    return float(np.sqrt((errors**2).mean())) if len(errors) else None
