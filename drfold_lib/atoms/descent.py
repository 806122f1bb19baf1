"""Minimise a force field in few steps, by knowing which ways are stiff.

Plain L-BFGS spends its steps on learning that bonds resist stretching. Here springs along the bonds
and across the angles stand for the Hessian, so the first steps already turn whole groups of atoms.
"""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float
from scipy.linalg import lapack
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from drfold_lib.atoms.parameters import Parameters

Vectors = Float[np.ndarray, "atom 3"]
#: In kJ/mol/Å²: for torsions, a bond's stiffness in any direction; for contacts, an atom's.
_SIDEWAYS, _CONTACT = 300.0, 30.0
#: In Å: the furthest that an atom moves in one step.
_MAX_MOVE = 0.25
#: In kJ/mol/Å: an atom that feels more is still in a clash, whatever the rest have gained.
_MAX_FORCE = 200.0
#: A long chain may keep one such atom in so many.
_ATOMS_A_CLASH = 3_000
_MAX_BACKTRACKS = 8
_MIN_STEPS, _MEMORY = 3, 8


class Springs:
    """A chain's springs, with its atoms in an order that keeps their matrix in a narrow band."""

    def __init__(self, parameters: Parameters) -> None:
        bonds, angles, count = parameters.bonds, parameters.angles, len(parameters.atoms.values)
        self._pairs = np.r_[bonds.particles, angles.particles[:, ::2]]
        self._along = np.r_[bonds.values[:, 1] / 100, angles.values[:, 1]].astype(np.float32)
        self._sideways = np.float32(_SIDEWAYS) * (np.arange(len(self._pairs)) < len(bonds.values))
        graph = csr_array((self._along, self._pairs.T), shape=(count, count))
        self._order = reverse_cuthill_mckee(graph)
        self._rank = np.argsort(self._order)
        self._earlier, self._later = np.sort(self._rank[self._pairs], axis=1).T

    def solver(
        self, x: Vectors, tethers: Float[np.ndarray, " atom"]
    ) -> Callable[[Vectors], Vectors]:
        """From forces to the moves that they cause, with the springs at rest at `x`."""
        i, j, count = self._earlier, self._later, len(x)
        axes = (x[self._pairs[:, 0]] - x[self._pairs[:, 1]]).T.astype(np.float32, order="C")
        axes *= np.sqrt(self._along / (axes * axes).sum(0))
        band = np.zeros((3 * count, 3 * (j - i).max() + 3), np.float32)
        band[:, 0] = np.repeat(tethers[self._order] + _CONTACT, 3)
        for row, column in np.ndindex(3, 3):
            entries = axes[row] * axes[column] + self._sideways * (row == column)
            band[3 * i + column, 3 * (j - i) + row - column] = -entries
            if row >= column:
                total = np.bincount(i, entries, count) + np.bincount(j, entries, count)
                band[column::3, row - column] += total
        factor, _ = lapack.spbtrf(band.T, lower=True, overwrite_ab=True)

        def solve(forces: Vectors) -> Vectors:
            moves, _ = lapack.spbtrs(factor, forces[self._order].ravel(), lower=True)
            return np.asarray(moves, float).reshape(-1, 3)[self._rank]

        return solve


def descend(
    objective: Callable[[Vectors], tuple[float, Vectors]],
    x: Vectors,
    solve: Callable[[Vectors], Vectors],
    steps: int,
    tolerance: float,
) -> Vectors:
    """L-BFGS from the springs' Hessian. `objective` gives the energy and the forces.

    Stops after `steps`, or once a step gains under `tolerance` and few atoms are pressed hard.
    """
    energy, forces = objective(x)
    history: list[tuple[Vectors, Vectors]] = []
    scale = 1.0
    for step in range(1, steps + 1):
        wanted = _step(forces, history, solve, scale)
        lengths = np.maximum(np.linalg.norm(wanted, axis=1, keepdims=True) / _MAX_MOVE, 1.0)
        move = wanted / lengths
        for backtracks in range(_MAX_BACKTRACKS):
            lower, left = objective(x + move)
            if lower < energy:
                break
            # Shortening each atom's move apart can lead uphill. Shortening all alike cannot.
            move = wanted * 0.4 ** (backtracks + 1) / lengths.max()
        else:
            break
        change = forces - left
        if (curvature := np.vdot(move, change)) > 0:
            history = [*history[1 - _MEMORY :], (move, change)]
            scale = curvature / np.vdot(change, solve(change))
        x, forces, gain, energy = x + move, left, energy - lower, lower
        pressed = ((forces**2).sum(1) > _MAX_FORCE**2).sum()
        if gain < tolerance and step >= _MIN_STEPS and pressed <= len(x) // _ATOMS_A_CLASH:
            break
    return x


def _step(
    forces: Vectors,
    history: list[tuple[Vectors, Vectors]],
    solve: Callable[[Vectors], Vectors],
    scale: float,
) -> Vectors:
    """The springs' answer, corrected by how each earlier move changed the forces."""
    if not history:
        return scale * solve(forces)
    move, change = history[-1]
    curvature = np.vdot(move, change)
    share = np.vdot(move, forces) / curvature
    rest = _step(forces - share * change, history[:-1], solve, scale)
    return rest + (share - np.vdot(change, rest) / curvature) * move
