"""Distances between atoms, as bounds on the four points that folding has for a residue."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from jaxtyping import Float
from scipy.spatial.distance import cdist

from drfold_lib.folding.restraints import Bounds, EnergyTerms, bead_index
from drfold_lib.folding.terms import CLASH_POINTS
from drfold_lib.structure.frames import Frames
from drfold_lib.targets.target import Restraint

MEAN_NUCLEOTIDES = Path(__file__).with_name("mean_nucleotides.json")
#: Folding aims this many Å inside a range, since the rebuild moves atoms about as far.
_MARGIN = 1.5
_WEIGHT, _FAR = 30.0, 1e6
#: A distance this many Å outside its range still counts as met.
_SLACK = 0.25


def distance_bounds(
    restraints: Sequence[Restraint], sequence: str, model: Frames, strength: float
) -> EnergyTerms:
    """Bounds on the points nearest each pair of atoms, shifted by their offset in `model`."""
    if not restraints:
        return EnergyTerms()
    points, rows = model.apply(CLASH_POINTS), []
    for each in restraints:
        first, second = _nearest_atoms(each, sequence, model)
        kinds = [
            np.linalg.norm(points[residue] - atom, axis=1).argmin()
            for residue, atom in ((each.first, first), (each.second, second))
        ]
        span = points[each.first, kinds[0]] - points[each.second, kinds[1]]
        offset = np.linalg.norm(span) - np.linalg.norm(first - second)
        margin = min(_MARGIN, (each.high - each.low) / 2)
        limits = (each.low + margin + offset, each.high - margin + offset)
        weight = strength * _WEIGHT * each.weight
        rows.append((each.first, each.second, *kinds, *limits, weight))
        if each.low > 0:
            # To keep whole residues apart, it is not enough to part their nearest points.
            named = zip((each.first_atom, each.second_atom), kinds, strict=True)
            others = list(product(*([kind] if name else range(4) for name, kind in named)))
            floor = (limits[0], _FAR, weight / len(others))
            rows += [(each.first, each.second, *pair, *floor) for pair in others]
    table = np.array(rows)
    beads = bead_index(table[:, :2], table[:, 2:4])
    return EnergyTerms(bounds=[Bounds(beads, *np.ascontiguousarray(table[:, 4:].T))])


def share_missed(restraints: Sequence[Restraint], sequence: str, model: Frames) -> float:
    """How many of the distances `model` is outside of, from 0 to 1."""
    missed = 0
    for each in restraints:
        distance = np.linalg.norm(np.subtract(*_nearest_atoms(each, sequence, model)))
        missed += not each.low - _SLACK <= distance <= each.high + _SLACK
    return missed / max(len(restraints), 1)


def _nearest_atoms(
    restraint: Restraint, sequence: str, model: Frames
) -> tuple[Float[np.ndarray, "3"], Float[np.ndarray, "3"]]:
    ends = ((restraint.first, restraint.first_atom), (restraint.second, restraint.second_atom))
    first, second = (
        _atoms(sequence[residue], name) @ model.rotation[residue].T + model.translation[residue]
        for residue, name in ends
    )
    row, column = divmod(int(cdist(first, second).argmin()), len(second))
    return first[row], second[column]


@cache
def _atoms(letter: str, name: str) -> Float[np.ndarray, "atom 3"]:
    """The named atom in its residue's frame; every atom for no name. `N` is folded as a U."""
    atoms = json.loads(MEAN_NUCLEOTIDES.read_text())[letter.replace("N", "U")]
    return np.array([atoms[name]] if name in atoms else list(atoms.values()))
