"""The user's distances, as bounds on a model's own atoms."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from drfold_lib.atoms.blueprint import Blueprint
from drfold_lib.atoms.energy import Positions
from drfold_lib.folding.restraints import Bounds
from drfold_lib.structure.nucleotides import ATOM_INDEX
from drfold_lib.targets.target import Restraint

#: In Å: how far inside its range a distance is held, and how far atoms may move in one stage.
_MARGIN, _REACH = 0.5, 2.0


def atom_bounds(
    restraints: Sequence[Restraint], blueprint: Blueprint, x: Positions, weight: float
) -> Bounds:
    """The nearest two atoms keep both limits, and any others that could near it the lower one."""
    rows = []
    for each in restraints:
        first = _atoms(blueprint, each.first, each.first_atom)
        second = _atoms(blueprint, each.second, each.second_atom)
        apart, margin = cdist(x[first], x[second]), min(_MARGIN, (each.high - each.low) / 2)
        held = (apart < each.low + _REACH) & (each.low > 0)
        held.flat[apart.argmin()] = True
        for i, j in np.argwhere(held):
            high = each.high - margin + apart[i, j] - apart.min()
            rows.append((first[i], second[j], each.low + margin, high, weight * each.weight))
    table = np.array(rows)
    return Bounds(table[:, :2].astype(np.int32), *np.ascontiguousarray(table[:, 2:].T))


def _atoms(blueprint: Blueprint, residue: int, name: str) -> np.ndarray:
    """The named atom; or all, if none is named or an `N` became a letter that lacks it."""
    named = blueprint.index[residue, ATOM_INDEX[name]] if name else -1
    return np.array([named]) if named >= 0 else blueprint.index[residue, blueprint.mask[residue]]
