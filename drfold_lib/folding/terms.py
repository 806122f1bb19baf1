"""The energy terms. Each returns its energy and adds its analytic gradient to the arrays given.

Vectors are tuples, which Numba keeps in registers.
"""

import math

import numpy as np
from jaxtyping import Float
from numba import njit

from drfold_lib.folding.restraints import KNOT_SHIFT, KNOT_STEP, Bounds, Positions, Tables
from drfold_lib.structure.frames import BASE_CENTRE, IDEAL_BEADS
from drfold_lib.structure.kernels import strict

Triple = tuple[float, float, float]
Points = Float[np.ndarray, "point 3"]

kernel = njit(cache=True, fastmath=True, error_model="numpy")

CLASH_POINTS = np.vstack([IDEAL_BEADS, BASE_CENTRE])
#: How near those points come in non-adjacent residues of known structures, in Å.
_CONTACT = np.array(
    [[5.2, 4.7, 4.8, 4.3], [4.7, 4.5, 4.4, 4.0], [4.8, 4.4, 4.0, 3.5], [4.3, 4.0, 3.5, 3.2]]
)
_CLASH_REACH = 2 * np.linalg.norm(CLASH_POINTS, axis=1).max() + _CONTACT[3, 3] + 0.3
#: FAPE is rounded off within about 1 Å, and flat past the paper's 30 Å.
_FAPE_SOFTNESS, _FAPE_CLAMP = 1.0, 30.0
#: Within this many Å of its axis a bead has no dihedral to speak of, and the term fades out.
_AXIS_SOFTNESS = 0.5


@strict
def _between(points: Points, start: int, end: int) -> Triple:
    return (
        points[end, 0] - points[start, 0],
        points[end, 1] - points[start, 1],
        points[end, 2] - points[start, 2],
    )


@strict
def _dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@strict
def _cross(a: Triple, b: Triple) -> Triple:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


@strict
def _add(total: Points, row: int, factor: float, vector: Triple) -> None:
    total[row, 0] += factor * vector[0]
    total[row, 1] += factor * vector[1]
    total[row, 2] += factor * vector[2]


@strict
def _spline(a: float, b: float, c: float, d: float, t: float) -> tuple[float, float]:
    """Value and slope of the Catmull-Rom cubic through four knots, `t` of the way from b to c."""
    linear, square, cube = (
        0.5 * (c - a),
        a - 2.5 * b + 2 * c - 0.5 * d,
        1.5 * (b - c) + 0.5 * (d - a),
    )
    return b + t * (linear + t * (square + t * cube)), linear + t * (2 * square + 3 * t * cube)


@kernel
def distance_energy(tables: Tables, beads: Points, gradient: Points) -> float:
    energy = 0.0
    table = tables.energies
    last = table.shape[1] - 1
    for term in range(len(table)):
        first, second = tables.beads[term, 0], tables.beads[term, 1]
        span = _between(beads, first, second)
        distance = math.sqrt(_dot(span, span) + 1e-12)
        place = math.log(1 + distance / KNOT_SHIFT) / KNOT_STEP
        k = min(int(place), last + 1)
        value, slope = _spline(
            table[term, max(k - 1, 0)],
            table[term, min(k, last)],
            table[term, min(k + 1, last)],
            table[term, min(k + 2, last)],
            min(place - k, 1.0),
        )
        energy += value
        pull = slope / (KNOT_STEP * (distance + KNOT_SHIFT) * distance)
        _add(gradient, second, pull, span)
        _add(gradient, first, -pull, span)
    return energy


@kernel
def dihedral_energy(tables: Tables, beads: Points, gradient: Points) -> float:
    """The angle's derivatives follow Blondel and Karplus (1996)."""
    energy = 0.0
    table = tables.energies
    bins = table.shape[1]
    per_radian = bins / (2 * math.pi)
    for term in range(len(table)):
        a, b = tables.beads[term, 0], tables.beads[term, 1]
        c, d = tables.beads[term, 2], tables.beads[term, 3]
        near, axis, far = _between(beads, a, b), _between(beads, b, c), _between(beads, c, d)
        first, second = _cross(near, axis), _cross(axis, far)
        axis_square = _dot(axis, axis) + 1e-12
        length = math.sqrt(axis_square)
        angle = math.atan2(length * _dot(near, second), _dot(first, second))
        place = (angle + math.pi) * per_radian + bins - 0.5
        k = int(place)
        value, slope = _spline(
            table[term, (k - 1) % bins],
            table[term, k % bins],
            table[term, (k + 1) % bins],
            table[term, (k + 2) % bins],
            place - k,
        )
        first_square, second_square = _dot(first, first) + 1e-12, _dot(second, second) + 1e-12
        soft = _AXIS_SOFTNESS**2 * axis_square
        first_share, second_share = (
            first_square / (first_square + soft),
            second_square / (second_square + soft),
        )
        value *= first_share * second_share
        slope *= first_share * second_share * per_radian
        energy += value
        # What moving each outer bead does, by turning about the axis and by leaving it.
        on_a, on_d = -slope * length / first_square, slope * length / second_square
        off_a, off_d = (
            2 * value * (1 - first_share) / first_square,
            2 * value * (1 - second_share) / second_square,
        )
        out_a, out_d = _cross(first, axis), _cross(second, axis)
        at_a = (
            on_a * first[0] + off_a * out_a[0],
            on_a * first[1] + off_a * out_a[1],
            on_a * first[2] + off_a * out_a[2],
        )
        at_d = (
            on_d * second[0] + off_d * out_d[0],
            on_d * second[1] + off_d * out_d[1],
            on_d * second[2] + off_d * out_d[2],
        )
        # The inner beads take the opposite, shared out by the lever rule.
        lever_a, lever_d = _dot(near, axis) / axis_square, _dot(far, axis) / axis_square
        _add(gradient, a, 1.0, at_a)
        _add(gradient, b, -1 - lever_a, at_a)
        _add(gradient, c, lever_a, at_a)
        _add(gradient, d, 1.0, at_d)
        _add(gradient, c, -1 - lever_d, at_d)
        _add(gradient, b, lever_d, at_d)
    return energy


@kernel
def bound_energy(bounds: Bounds, beads: Points, gradient: Points) -> float:
    """Quadratic for about 1 Å and linear after, so that one wrong bound cannot wreck a model."""
    energy = 0.0
    for term in range(len(bounds.weight)):
        first, second = bounds.beads[term, 0], bounds.beads[term, 1]
        span = _between(beads, first, second)
        distance = math.sqrt(_dot(span, span) + 1e-12)
        excess = distance - min(max(distance, bounds.low[term]), bounds.high[term])
        root = math.sqrt(1 + excess * excess)
        energy += 2 * bounds.weight[term] * (root - 1)
        pull = 2 * bounds.weight[term] * excess / (root * distance)
        _add(gradient, second, pull, span)
        _add(gradient, first, -pull, span)
    return energy


@kernel
def position_energy(
    positions: Positions,
    rotation: Float[np.ndarray, "res 3 3"],
    centres: Points,
    beads: Points,
    gradient: Points,
    shift: Points,
    twist: Points,
) -> float:
    """FAPE (eq. 5). `shift` and `twist` take the gradients of moving and of turning each frame."""
    energy = 0.0
    for term in range(len(positions.weight)):
        i, bead = positions.residue[term], positions.bead[term]
        x, y, z = positions.targets[term, 0], positions.targets[term, 1], positions.targets[term, 2]
        arm = (
            rotation[i, 0, 0] * x + rotation[i, 0, 1] * y + rotation[i, 0, 2] * z,
            rotation[i, 1, 0] * x + rotation[i, 1, 1] * y + rotation[i, 1, 2] * z,
            rotation[i, 2, 0] * x + rotation[i, 2, 1] * y + rotation[i, 2, 2] * z,
        )
        miss = (
            beads[bead, 0] - centres[i, 0] - arm[0],
            beads[bead, 1] - centres[i, 1] - arm[1],
            beads[bead, 2] - centres[i, 2] - arm[2],
        )
        size = math.sqrt(_dot(miss, miss) + _FAPE_SOFTNESS**2)
        energy += positions.weight[term] * min(size, _FAPE_CLAMP)
        if size < _FAPE_CLAMP:
            pull = positions.weight[term] / size
            _add(gradient, bead, pull, miss)
            _add(shift, i, -pull, miss)
            _add(twist, i, -pull, _cross(arm, miss))
    return energy


@kernel
def clash_energy(weight: float, centres: Points, points: Points, gradient: Points) -> float:
    """Soft spheres on the four `CLASH_POINTS` of each residue."""
    energy = 0.0
    for i in range(len(centres)):
        for j in range(i + 2, len(centres)):
            apart = _between(centres, i, j)
            if _dot(apart, apart) > _CLASH_REACH**2:
                continue
            for a in range(4):
                for b in range(4):
                    span = _between(points, 4 * i + a, 4 * j + b)
                    if _dot(span, span) < _CONTACT[a, b] ** 2:
                        distance = math.sqrt(_dot(span, span) + 1e-12)
                        overlap = _CONTACT[a, b] - distance
                        energy += weight * overlap * overlap
                        _add(gradient, 4 * j + b, -2 * weight * overlap / distance, span)
                        _add(gradient, 4 * i + a, 2 * weight * overlap / distance, span)
    return energy
