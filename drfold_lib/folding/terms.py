"""The energy terms. Each returns its energy and adds its analytic gradient to the arrays given.

Vectors are tuples, which Numba keeps in registers.
"""

import math

import numpy as np
from jaxtyping import Float
from numba import njit

from drfold_lib.folding.restraints import KNOT_SCALE, KNOT_SHIFT, Bounds, Positions, Tables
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
#: Tables are taken so many terms at a time, in loops that either move numbers or compute with them.
#: The second kind is then vectorised, and the first waits for many reads of memory at once.
_BLOCK = 256
#: atan(x) / x from -1 to 1 as a polynomial in x², highest power first.
_ARCTANGENT = tuple(
    np.polynomial.Chebyshev.interpolate(
        lambda square: np.arctan(square**0.5) / square**0.5, 10, (0, 1)
    )
    .convert(kind=np.polynomial.Polynomial)
    .coef[::-1]
)


@strict
def _between(points: Points, start: int, end: int) -> Triple:
    # An unsigned index is spared the check for counting from the end.
    a, b = np.uint32(start), np.uint32(end)
    return points[b, 0] - points[a, 0], points[b, 1] - points[a, 1], points[b, 2] - points[a, 2]


@strict
def _put(block: Float[np.ndarray, "3 term"], term: int, vector: Triple) -> None:
    block[0, term], block[1, term], block[2, term] = vector


@strict
def _take(block: Float[np.ndarray, "3 term"], term: int) -> Triple:
    return block[0, term], block[1, term], block[2, term]


@strict
def _dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@strict
def _cross(a: Triple, b: Triple) -> Triple:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


@strict
def _add(total: Points, row: int, factor: float, vector: Triple) -> None:
    for k in range(3):
        total[np.uint32(row), k] += factor * vector[k]


@strict
def _hold(tables: Tables, start: int, places: np.ndarray, columns: np.ndarray) -> None:
    """Renew `held` from term `start` on. The knots about place k are `columns[k : k + 4]`."""
    for offset in range(len(places)):
        term, k = np.uint64(start + offset), np.minimum(np.uint32(places[offset]), len(columns) - 4)
        if tables.held[4, term] != k:
            tables.held[4, term] = k
            for knot in range(4):
                tables.held[knot, term] = tables.energies[term, columns[k + knot]]


@strict
def _spline(held: Float[np.ndarray, "5 term"], term: int, place: float) -> tuple[float, float]:
    """Value and slope of the Catmull-Rom cubic through the four knots about `place`."""
    row = np.uint64(term)
    a, b, c, d = held[0, row] * 1.0, held[1, row] * 1.0, held[2, row] * 1.0, held[3, row] * 1.0
    linear, square, cube = (
        0.5 * (c - a),
        a - 2.5 * b + 2 * c - 0.5 * d,
        1.5 * (b - c) + 0.5 * (d - a),
    )
    t = place - np.floor(place)
    return b + t * (linear + t * (square + t * cube)), linear + t * (2 * square + 3 * t * cube)


@strict
def _angle(y: float, x: float) -> float:
    """`atan2`, whose library call would keep a loop from being vectorised."""
    ratio = (abs(y) - abs(x)) / (abs(y) + abs(x) + 1e-300)
    series = 0.0
    for factor in _ARCTANGENT:
        series = series * ratio * ratio + factor
    angle = math.pi / 4 + series * ratio
    return math.copysign(math.pi - angle if x < 0 else angle, y)


@kernel
def distance_energy(tables: Tables, beads: Points, gradient: Points) -> float:
    energy, bins = 0.0, tables.energies.shape[1]
    columns = np.minimum(np.maximum(np.arange(int(KNOT_SCALE) + 4) - 1, 0), bins - 1)
    spans, place, pull = np.empty((3, _BLOCK)), np.empty(_BLOCK), np.empty(_BLOCK)
    for start in range(0, len(tables.beads), _BLOCK):
        ends = tables.beads[start : start + _BLOCK]
        for term in range(len(ends)):
            _put(spans, term, _between(beads, ends[term, 0], ends[term, 1]))
        for term in range(len(ends)):
            distance = math.sqrt(_dot(_take(spans, term), _take(spans, term)) + 1e-12)
            inverse = 1 / (distance + KNOT_SHIFT)
            place[term] = KNOT_SCALE * distance * inverse
            pull[term] = KNOT_SCALE * KNOT_SHIFT * inverse * inverse / distance
        _hold(tables, start, place[: len(ends)], columns)
        for term in range(len(ends)):
            value, slope = _spline(tables.held, start + term, place[term])
            energy += value
            pull[term] *= slope
        for term in range(len(ends)):
            _add(gradient, ends[term, 1], pull[term], _take(spans, term))
            _add(gradient, ends[term, 0], -pull[term], _take(spans, term))
    return energy


@kernel
def dihedral_energy(tables: Tables, beads: Points, gradient: Points) -> float:
    """The angle's derivatives follow Blondel and Karplus (1996)."""
    energy, bins = 0.0, tables.energies.shape[1]
    per_radian, columns = bins / (2 * math.pi), (np.arange(2 * bins + 4) - 1) % bins
    nears, axes, fars = np.empty((3, _BLOCK)), np.empty((3, _BLOCK)), np.empty((3, _BLOCK))
    place, forces = np.empty(_BLOCK), np.empty((8, _BLOCK))
    for start in range(0, len(tables.beads), _BLOCK):
        ends = tables.beads[start : start + _BLOCK]
        for term in range(len(ends)):
            _put(nears, term, _between(beads, ends[term, 0], ends[term, 1]))
            _put(axes, term, _between(beads, ends[term, 1], ends[term, 2]))
            _put(fars, term, _between(beads, ends[term, 2], ends[term, 3]))
        for term in range(len(ends)):
            near, axis = _take(nears, term), _take(axes, term)
            second = _cross(axis, _take(fars, term))
            sine = math.sqrt(_dot(axis, axis)) * _dot(near, second)
            angle = _angle(sine, _dot(_cross(near, axis), second))
            place[term] = (angle + math.pi) * per_radian + bins - 0.5
        _hold(tables, start, place[: len(ends)], columns)
        for term in range(len(ends)):
            near, axis, far = _take(nears, term), _take(axes, term), _take(fars, term)
            first, second = _cross(near, axis), _cross(axis, far)
            axis_square = _dot(axis, axis) + 1e-12
            soft = _AXIS_SOFTNESS**2 * axis_square
            first_square, second_square = _dot(first, first), _dot(second, second)
            over_first, over_second = 1 / (first_square + soft), 1 / (second_square + soft)
            first_share, second_share = first_square * over_first, second_square * over_second
            value, slope = _spline(tables.held, start + term, place[term])
            energy += value * first_share * second_share
            # What moving each outer bead does, by turning about the axis and by leaving it.
            turning, leaving = slope * per_radian * math.sqrt(axis_square), 2 * value * soft
            on_a, on_d = over_first * second_share, over_second * first_share
            out_a, out_d = _cross(first, axis), _cross(second, axis)
            for k in range(3):
                forces[k, term] = on_a * (leaving * over_first * out_a[k] - turning * first[k])
                forces[3 + k, term] = on_d * (
                    leaving * over_second * out_d[k] + turning * second[k]
                )
            forces[6, term] = _dot(near, axis) / axis_square
            forces[7, term] = _dot(far, axis) / axis_square
        for term in range(len(ends)):
            # The inner beads take the opposite, shared out by the lever rule.
            for k in range(3):
                at_a, at_d = forces[k, term], forces[3 + k, term]
                shared = forces[6, term] * at_a - forces[7, term] * at_d
                gradient[np.uint32(ends[term, 0]), k] += at_a
                gradient[np.uint32(ends[term, 1]), k] -= at_a + shared
                gradient[np.uint32(ends[term, 2]), k] += shared - at_d
                gradient[np.uint32(ends[term, 3]), k] += at_d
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
