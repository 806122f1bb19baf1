"""Least-squares fits of many small point sets, some of whose points are absent (NaN)."""

import numpy as np
from jaxtyping import Float
from numba import njit

from drfold_lib.structure.frames import Frames
from drfold_lib.structure.kernels import strict

Points = Float[np.ndarray, "*set point 3"]
Row = tuple[float, float, float]
Matrix = tuple[Row, Row, Row]
#: Fast arithmetic that still respects NaN.
FAST = {"reassoc", "contract", "arcp", "nsz"}
ZERO = (0.0, 0.0, 0.0)


def fit_known(local: Points, placed: Points) -> Frames:
    """The fit of `local` onto `placed`, over the points that both have."""
    known = np.isfinite(local + placed).all(-1, keepdims=True)
    count = np.maximum(known.sum(-2, keepdims=True), 1)

    def filled(points: Points) -> Points:
        # A point at the centroid has no say in the fit.
        centroid = np.where(known, points, 0.0).sum(-2, keepdims=True) / count
        return np.where(known, points, centroid)

    return Frames.fit(filled(local), filled(placed))


def superpose(local: Points, placed: Points) -> Points:
    """`local`, moved onto `placed`."""
    return fit_known(local, placed).apply(local)


@njit(cache=True, fastmath=FAST, error_model="numpy")
def misfits(
    templates: Float[np.ndarray, "template point 3"],
    observed: Float[np.ndarray, "set point 3"],
    weights: Float[np.ndarray, " point"],
) -> Float[np.ndarray, "set template"]:
    """The weighted sum of squared deviations in Å² after fitting each template to each set."""
    result = np.zeros((len(observed), len(templates)))
    for row in range(len(observed)):
        points = observed[row]
        known = [k for k in range(len(weights)) if weights[k] > 0 and not np.isnan(points[k, 0])]
        if len(known) < 2:
            continue
        total, centre, size = 0.0, ZERO, 0.0
        for k in known:
            total += weights[k]
            centre = add(centre, weights[k], point(points, k))
        centre = add(ZERO, 1 / total, centre)
        for k in known:
            offset = add(point(points, k), -1.0, centre)
            size += weights[k] * dot(offset, offset)
        for column in range(len(templates)):
            covariance, mean, sizes = (ZERO, ZERO, ZERO), ZERO, size
            for k in known:
                local = point(templates[column], k)
                weighted = add(ZERO, weights[k], local)
                covariance = add_outer(covariance, add(point(points, k), -1.0, centre), weighted)
                mean = add(mean, 1.0, weighted)
                sizes += dot(local, weighted)
            sizes -= dot(mean, mean) / total
            result[row, column] = max(sizes - 2 * best_overlap(covariance, sizes / 2), 0.0)
    return result


@strict
def best_overlap(b: Matrix, bound: float) -> float:
    """The greatest tr(R bᵀ) of any rotation R, by Newton's method down from `bound`."""
    cofactors = (cross(b[1], b[2]), cross(b[2], b[0]), cross(b[0], b[1]))
    determinant = dot(b[0], cofactors[0])
    norm, cofactor_norm = _squared_norm(b), _squared_norm(cofactors)
    overlap = min(bound, np.sqrt(3 * norm))
    for _ in range(30):
        excess = overlap * overlap - norm
        slope = 4 * overlap * excess - 8 * determinant
        if not slope > 1e-12:
            break
        step = (excess * excess - 8 * overlap * determinant - 4 * cofactor_norm) / slope
        overlap -= step
        if abs(step) < 1e-7 * overlap:
            break
    return overlap


@strict
def best_fit(b: Matrix, bound: float) -> tuple[Matrix, float]:
    """The rotation R that maximises the overlap tr(R bᵀ), and that overlap, which is under `bound`.

    Markley's closed form (1993), many times quicker than an SVD. Collinear points, which have no
    one best rotation, get the identity.
    """
    cofactors = (cross(b[1], b[2]), cross(b[2], b[0]), cross(b[0], b[1]))
    determinant, norm, overlap = dot(b[0], cofactors[0]), _squared_norm(b), best_overlap(b, bound)
    kappa = (overlap * overlap - norm) / 2
    zeta = kappa * overlap - determinant
    if not zeta > 1e-9 * overlap * norm:
        return ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)), overlap
    return (
        _rotation_row(b, b[0], cofactors[0], kappa + norm, overlap, 1 / zeta),
        _rotation_row(b, b[1], cofactors[1], kappa + norm, overlap, 1 / zeta),
        _rotation_row(b, b[2], cofactors[2], kappa + norm, overlap, 1 / zeta),
    ), overlap


@strict
def _rotation_row(
    b: Matrix, row: Row, cofactor: Row, own: float, overlap: float, scale: float
) -> Row:
    total = add(add(ZERO, own, row), overlap, cofactor)
    total = add(add(total, -dot(row, b[0]), b[0]), -dot(row, b[1]), b[1])
    return add(ZERO, scale, add(total, -dot(row, b[2]), b[2]))


@strict
def _squared_norm(m: Matrix) -> float:
    return dot(m[0], m[0]) + dot(m[1], m[1]) + dot(m[2], m[2])


@njit(cache=True, inline="always")
def point(points: Float[np.ndarray, "point 3"], index: int) -> Row:
    return points[index, 0], points[index, 1], points[index, 2]


@strict
def add(a: Row, factor: float, b: Row) -> Row:
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@strict
def add_outer(m: Matrix, a: Row, b: Row) -> Matrix:
    return add(m[0], a[0], b), add(m[1], a[1], b), add(m[2], a[2], b)


@strict
def dot(a: Row, b: Row) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@strict
def cross(a: Row, b: Row) -> Row:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
