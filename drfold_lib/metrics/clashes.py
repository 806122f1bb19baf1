"""The clashscore (Word et al. 1999): serious overlaps for each thousand atoms, hydrogens included.

As in MolProbity, bonds are read from distances, and an overlap counts only if it shows on an
atom's exposed surface. Both make the score level off in a model whose strands run through each
other.
"""

import numpy as np
from jaxtyping import Bool, Float, Int
from numba import njit
from scipy.spatial import KDTree

from drfold_lib.metrics.hydrogens import HYDROGEN_BOND_OVERLAP, Spheres, with_hydrogens
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_MASK, encode

#: The least overlap in Å that is a clash.
CLASH = 0.4
#: Heavy atoms are bonded when their distance less their covalent radii is in this range, in Å.
_BONDED = (-0.6, 0.2)
#: Atoms this many bonds apart do not clash; one more if either is a hydrogen.
_BONDS_EXEMPT = 3
#: A model with a smaller share of its heavy atoms is coarse, and has no clashscore.
_MIN_COMPLETE = 0.75
_DOT_COUNT = 400


def clashscore(structure: Structure) -> float | None:
    """Overlaps of 0.4 Å or more for each 1,000 atoms; None for a coarse model."""
    if structure.present.sum() < _MIN_COMPLETE * ATOM_MASK[encode(structure.sequence)].sum():
        return None
    atoms = with_hydrogens(structure)
    pairs = KDTree(atoms.points).query_pairs(2 * atoms.radii.max(), output_type="ndarray")
    i, j = np.r_[pairs, pairs[:, ::-1]].T
    distance = np.linalg.norm(atoms.points[i] - atoms.points[j], axis=-1)
    slack = distance - atoms.covalent_radii[i] - atoms.covalent_radii[j]
    bonded = (atoms.anchors[i] == i) & (atoms.anchors[j] == j)
    bonded &= (_BONDED[0] < slack) & (slack < _BONDED[1])
    bonded |= (atoms.anchors[i] == j) | (atoms.anchors[j] == i)
    touching = distance < atoms.radii[i] + atoms.radii[j]
    count = len(atoms.points)
    bonds, contacts = (_lists(i[kept], j[kept], count) for kept in (bonded, touching))
    return 1000 * _count_clashes(atoms, bonds, contacts, _dots()) / count


#: For each atom, the start of its partners; and all the partners.
_Lists = tuple[Int[np.ndarray, " atom+1"], Int[np.ndarray, " partner"]]


def _lists(i: Int[np.ndarray, " pair"], j: Int[np.ndarray, " pair"], count: int) -> _Lists:
    return np.r_[0, np.bincount(i, minlength=count).cumsum()], j[np.argsort(i, kind="stable")]


def _dots() -> Float[np.ndarray, "dot 3"]:
    """Spread evenly over the unit sphere, on a golden spiral."""
    steps = np.arange(_DOT_COUNT) + 0.5
    height, turn = 1 - 2 * steps / _DOT_COUNT, np.pi * (1 + 5**0.5) * steps
    ring = np.sqrt(1 - height**2)
    return np.stack([ring * np.cos(turn), ring * np.sin(turn), height], axis=-1)


@njit(cache=True)
def _count_clashes(
    atoms: Spheres, bonds: _Lists, contacts: _Lists, dots: Float[np.ndarray, "dot 3"]
) -> int:
    """Pairs in which an exposed dot of one atom lies deep in the other, and in no third deeper."""
    count = len(atoms.radii)
    clashing = {-1}
    exempt = np.zeros(count, np.bool_)
    for atom in range(count):
        kin = _mark_kin(atom, atoms.anchors, bonds, exempt)
        others = contacts[1][contacts[0][atom] : contacts[0][atom + 1]]
        deepest = 0.0
        for other in others:
            if not exempt[other]:
                deepest = max(deepest, atoms.radii[atom] + _depth(atoms, other, atom, dots[0], 0.0))
        for dot in range(len(dots) if deepest >= CLASH else 0):
            deepest, cause = CLASH, -1
            for other in others:
                depth = _depth(atoms, other, atom, dots[dot], atoms.radii[atom])
                if exempt[other] and depth > 0:
                    cause = -1
                    break
                if depth >= deepest:
                    deepest, cause = depth, other
            if cause >= 0 and deepest >= CLASH + _allowance(atoms, atom, cause):
                clashing.add(min(atom, cause) * count + max(atom, cause))
        for other in kin:
            exempt[other] = False
    return len(clashing) - 1


@njit(cache=True)
def _mark_kin(
    atom: int, anchors: Int[np.ndarray, " atom"], bonds: _Lists, exempt: Bool[np.ndarray, " atom"]
) -> list[int]:
    """Mark and list the atoms that are too few bonds away to clash with this one."""
    kin, start = [atom], 0
    exempt[atom] = True
    for steps in range(1, _BONDS_EXEMPT + 2):
        stop = len(kin)
        for place in range(start, stop):
            for other in bonds[1][bonds[0][kin[place]] : bonds[0][kin[place] + 1]]:
                has_hydrogen = anchors[atom] != atom or anchors[other] != other
                if not exempt[other] and (steps <= _BONDS_EXEMPT or has_hydrogen):
                    exempt[other] = True
                    kin.append(other)
        start = stop
    return kin


@njit(cache=True, inline="always")
def _depth(
    atoms: Spheres, other: int, atom: int, direction: Float[np.ndarray, "3"], reach: float
) -> float:
    """How far inside `other` a point lies that is `reach` Å from the centre of `atom`."""
    square = 0.0
    for axis in range(3):
        square += (
            atoms.points[atom, axis] + reach * direction[axis] - atoms.points[other, axis]
        ) ** 2
    return atoms.radii[other] - np.sqrt(square)


@njit(cache=True, inline="always")
def _allowance(atoms: Spheres, a: int, b: int) -> float:
    bond = (atoms.donates[a] and atoms.accepts[b]) or (atoms.donates[b] and atoms.accepts[a])
    return HYDROGEN_BOND_OVERLAP * bond
