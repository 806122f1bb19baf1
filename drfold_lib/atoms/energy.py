"""The rebuild's energy: fragments that keep their shape, tethers, and soft spheres.

A fragment's energy is its squared deviation from a reference that is fitted onto it (shape
matching, Müller et al. 2005). That one term holds bonds, angles, planes, torsions and base pairs,
and has no minimum at a mirror image, so an inverted centre turns back by itself.
"""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int
from numba import njit

from drfold_lib.atoms.fitting import FAST, ZERO, Row, add, add_outer, best_fit, dot, point
from drfold_lib.structure.kernels import strict

Positions = Float[np.ndarray, "atom 3"]


class Fragments(NamedTuple):
    """Sets of atoms, end to end, with the shape that each should have."""

    starts: Int[np.ndarray, " fragment+1"]
    atoms: Int[np.ndarray, " member"]
    #: In Å, about each fragment's centroid.
    references: Float[np.ndarray, "member 3"]

    @classmethod
    def pack(
        cls, groups: list[tuple[Int[np.ndarray, "fragment point"], Float[np.ndarray, "... 3"]]]
    ) -> Self:
        """From groups of atom indices, where -1 is absent, and their reference coordinates."""
        counts, atoms, references = [], [], []
        for indices, shape in groups:
            present = indices >= 0
            shapes = np.where(present[..., None], shape, 0.0)
            centroids = shapes.sum(1) / np.maximum(present.sum(1), 1)[:, None]
            counts.append(present.sum(1))
            atoms.append(indices[present])
            references.append((shapes - centroids[:, None])[present])
        starts = np.r_[0, np.concatenate(counts).cumsum()]
        return cls(starts, np.concatenate(atoms), np.concatenate(references))

    def within(self, inside: Bool[np.ndarray, " atom"]) -> tuple[Self, Bool[np.ndarray, " kept"]]:
        """Those whose atoms are all `inside`, renumbered among those atoms; and which they are."""
        counts = np.diff(self.starts)
        kept = np.diff(np.r_[0, (~inside[self.atoms]).cumsum()][self.starts]) == 0
        members, starts = np.repeat(kept, counts), np.r_[0, counts[kept].cumsum()]
        atoms = (inside.cumsum() - 1)[self.atoms[members]]
        return type(self)(starts, atoms, self.references[members]), kept


@njit(cache=True, fastmath=FAST, error_model="numpy")
def shape_energy(
    x: Positions,
    gradient: Positions,
    fragments: Fragments,
    weights: Float[np.ndarray, " fragment"],
    give: float,
    strains: Float[np.ndarray, " fragment"],
) -> float:
    """Adds to `gradient`, and leaves each fragment's RMSD in `strains`.

    Past an RMSD of `give` Å the force levels off, so that a wrong guess yields to the rest.
    """
    starts, atoms, references = fragments
    total = 0.0
    for fragment in range(len(weights)):
        start, stop = starts[fragment], starts[fragment + 1]
        count = stop - start
        if count < 2:
            continue
        origin = point(x, atoms[start])
        centre, covariance, size = ZERO, (ZERO, ZERO, ZERO), 0.0
        for member in range(start, stop):
            placed, local = add(point(x, atoms[member]), -1.0, origin), point(references, member)
            centre = add(centre, 1 / count, placed)
            covariance = add_outer(covariance, placed, local)
            size += dot(placed, placed) + dot(local, local)
        size -= count * dot(centre, centre)
        rotation, overlap = best_fit(covariance, size / 2)
        square = max(size - 2 * overlap, 0.0) / count
        strains[fragment] = np.sqrt(square)
        energy, slope = _levelled(square, give)
        total += weights[fragment] * count * energy
        centre = add(centre, 1.0, origin)
        for member in range(start, stop):
            local = point(references, member)
            fitted = dot(rotation[0], local), dot(rotation[1], local), dot(rotation[2], local)
            offset = add(add(point(x, atoms[member]), -1.0, centre), -1.0, fitted)
            _push(gradient, atoms[member], 2 * weights[fragment] * slope, offset)
    return total


@njit(cache=True, fastmath=FAST, error_model="numpy")
def tether_energy(
    x: Positions,
    gradient: Positions,
    atoms: Int[np.ndarray, " tether"],
    anchors: Float[np.ndarray, "tether 3"],
    weights: Float[np.ndarray, " tether"],
    give: float,
) -> float:
    """Springs to fixed points, whose force levels off past `give` Å. Adds to `gradient`."""
    total = 0.0
    for tether in range(len(atoms)):
        offset = add(point(x, atoms[tether]), -1.0, point(anchors, tether))
        energy, slope = _levelled(dot(offset, offset), give)
        total += weights[tether] * energy
        _push(gradient, atoms[tether], 2 * weights[tether] * slope, offset)
    return total


@njit(cache=True, fastmath=FAST, error_model="numpy")
def repulsion_energy(
    x: Positions,
    gradient: Positions,
    pairs: Int[np.ndarray, "pair 2"],
    contacts: Float[np.ndarray, " pair"],
    weight: float,
) -> float:
    """Soft spheres, about weight * overlap² near contact. Adds to `gradient`.

    The potential is quartic in the distance, which makes the sum over a ring's atoms peak at the
    ring's centre: a bond that passes through a ring slides out of it, and is never trapped.
    """
    total = 0.0
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        offset = add(point(x, a), -1.0, point(x, b))
        limit = contacts[pair] * contacts[pair]
        depth = limit - dot(offset, offset)
        if depth > 0:
            force = weight * depth / limit
            total += force * depth / 4
            _push(gradient, a, -force, offset)
            _push(gradient, b, force, offset)
    return total


@strict
def _levelled(square: float, give: float) -> tuple[float, float]:
    """The pseudo-Huber function of a squared distance, and its slope."""
    root = np.sqrt(1 + square / (give * give))
    return 2 * square / (root + 1), 1 / root


@njit(cache=True, inline="always")
def _push(gradient: Positions, atom: int, factor: float, direction: Row) -> None:
    gradient[atom, 0] += factor * direction[0]
    gradient[atom, 1] += factor * direction[1]
    gradient[atom, 2] += factor * direction[2]
