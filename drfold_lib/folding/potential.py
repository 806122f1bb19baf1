"""The hybrid potential as a function of rigid residues, and its minimisation."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from drfold_lib.folding import lbfgs, terms
from drfold_lib.folding.restraints import EnergyTerms
from drfold_lib.folding.terms import CLASH_POINTS, Points, kernel
from drfold_lib.structure.frames import Frames

#: A residue is a position and a quaternion of this length, at which a unit step in either moves
#: its beads about as far.
_QUATERNION_LENGTH = 6.0
#: The fall in energy, for each residue and step, that counts as converged.
_TOLERANCE = 3e-3


@dataclass(frozen=True, eq=False)
class Potential:
    restraints: EnergyTerms
    clash_weight: float

    def __call__(self, variables: lbfgs.Vector) -> tuple[float, lbfgs.Vector]:
        state = variables.reshape(-1, 7)
        rotation, centres, points = _place(state)
        gradient = np.zeros_like(points)
        shift, twist = np.zeros((2, len(state), 3))
        energy = terms.clash_energy(self.clash_weight, centres, points, gradient)
        for tables in self.restraints.distances:
            energy += terms.distance_energy(tables, points, gradient)
        for tables in self.restraints.dihedrals:
            energy += terms.dihedral_energy(tables, points, gradient)
        for bounds in self.restraints.bounds:
            energy += terms.bound_energy(bounds, points, gradient)
        for positions in self.restraints.positions:
            energy += terms.position_energy(
                positions, rotation, centres, points, gradient, shift, twist
            )
        return energy, _pull_back(state, points, gradient, shift, twist).ravel()

    def minimise(self, start: Frames, steps: int) -> tuple[Frames, float]:
        """The nearby minimum and its energy."""
        tolerance = _TOLERANCE * len(start.translation)
        variables, energy = lbfgs.minimise(
            self, to_variables(start), steps, tolerance, max_move=4.0
        )
        return Frames(*_place(variables.reshape(-1, 7))[:2]), energy


def to_variables(frames: Frames) -> lbfgs.Vector:
    quaternions = Rotation.from_matrix(frames.rotation).as_quat()
    return np.hstack([frames.translation, _QUATERNION_LENGTH * quaternions]).ravel()


@kernel
def _place(
    state: Float[np.ndarray, "res 7"],
) -> tuple[Float[np.ndarray, "res 3 3"], Points, Points]:
    """Rotations, centres and points, from positions and (x, y, z, w) quaternions of any length."""
    rotation, centres = np.empty((len(state), 3, 3)), np.empty((len(state), 3))
    points = np.empty((4 * len(state), 3))
    for i in range(len(state)):
        x, y, z, w = state[i, 3], state[i, 4], state[i, 5], state[i, 6]
        s = 2 / (x * x + y * y + z * z + w * w)
        rows = (
            (1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)),
            (s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)),
            (s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)),
        )
        for axis in range(3):
            a, b, c = rows[axis]
            rotation[i, axis, 0], rotation[i, axis, 1], rotation[i, axis, 2] = a, b, c
            centres[i, axis] = state[i, axis]
            for k in range(4):
                arm = a * CLASH_POINTS[k, 0] + b * CLASH_POINTS[k, 1] + c * CLASH_POINTS[k, 2]
                points[4 * i + k, axis] = state[i, axis] + arm
    return rotation, centres, points


@kernel
def _pull_back(
    state: Float[np.ndarray, "res 7"],
    points: Points,
    gradient: Points,
    shift: Points,
    twist: Points,
) -> Float[np.ndarray, "res 7"]:
    """The gradient in `state`, from those in the points and in each frame's shift and twist."""
    result = np.empty_like(state)
    for i in range(len(state)):
        for axis in range(3):
            after, before = (axis + 1) % 3, (axis + 2) % 3
            for point in range(4 * i, 4 * i + 4):
                shift[i, axis] += gradient[point, axis]
                twist[i, axis] += (points[point, after] - state[i, after]) * gradient[point, before]
                twist[i, axis] -= (points[point, before] - state[i, before]) * gradient[
                    point, after
                ]
            result[i, axis] = shift[i, axis]
        x, y, z, w = state[i, 3], state[i, 4], state[i, 5], state[i, 6]
        s = 2 / (x * x + y * y + z * z + w * w)
        a, b, c = s * twist[i, 0], s * twist[i, 1], s * twist[i, 2]
        result[i, 3], result[i, 4] = a * w + b * z - c * y, b * w + c * x - a * z
        result[i, 5], result[i, 6] = c * w + a * y - b * x, -a * x - b * y - c * z
    return result
