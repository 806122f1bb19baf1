"""Least-squares superposition for compiled loops.

Points are three rows, x, y and z, so that loops over them vectorise.
"""

import numpy as np
from jaxtyping import Float
from numba import njit

Points = Float[np.ndarray, "3 point"]
#: A rotation in the first three columns and a translation in the last.
Motion = Float[np.ndarray, "3 4"]
#: Leave to reorder sums, which vectorises them, without assuming that numbers are finite.
FAST_SUMS = {"reassoc", "contract", "arcp", "nsz"}


def as_points(coordinates: Float[np.ndarray, "point 3"]) -> Points:
    return np.array(coordinates.T, dtype=np.float64, order="C")


@njit(cache=True, inline="always")
def moved(points: Points, point: int, motion: Motion, axis: int) -> float:
    """One coordinate of one point after the motion."""
    turned = motion[axis, 0] * points[0, point] + motion[axis, 1] * points[1, point]
    return turned + motion[axis, 2] * points[2, point] + motion[axis, 3]


@njit(cache=True, fastmath=FAST_SUMS, error_model="numpy")
def fit(
    model: Points, native: Points, weights: Float[np.ndarray, " point"], motion: Motion
) -> None:
    """Set `motion` to the weighted least-squares fit, by Horn's (1987) quaternion.

    A search makes thousands of fits, and this is many times faster than `Frames.fit`'s SVD.
    """
    mass = 1e-300
    mx = my = mz = nx = ny = nz = xx = xy = xz = yx = yy = yz = zx = zy = zz = 0.0
    for point in range(len(weights)):
        weight = weights[point]
        x, y, z = weight * model[0, point], weight * model[1, point], weight * model[2, point]
        u, v, w = native[0, point], native[1, point], native[2, point]
        mass += weight
        mx, my, mz = mx + x, my + y, mz + z
        nx, ny, nz = nx + weight * u, ny + weight * v, nz + weight * w
        xx, xy, xz = xx + x * u, xy + x * v, xz + x * w
        yx, yy, yz = yx + y * u, yy + y * v, yz + y * w
        zx, zy, zz = zx + z * u, zy + z * v, zz + z * w
    mx, my, mz = mx / mass, my / mass, mz / mass
    xx, xy, xz = xx - mx * nx, xy - mx * ny, xz - mx * nz
    yx, yy, yz = yx - my * nx, yy - my * ny, yz - my * nz
    zx, zy, zz = zx - mz * nx, zy - mz * ny, zz - mz * nz
    w, x, y, z = _leading_eigenvector(
        (xx + yy + zz, xx - yy - zz, yy - xx - zz, zz - xx - yy),
        (yz - zy, zx - xz, xy - yx, xy + yx, zx + xz, yz + zy),
    )
    rotation = (
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )
    for axis, centre in enumerate((nx / mass, ny / mass, nz / mass)):
        x, y, z = rotation[axis]
        motion[axis, 0], motion[axis, 1], motion[axis, 2] = x, y, z
        motion[axis, 3] = centre - x * mx - y * my - z * mz


@njit(cache=True, error_model="numpy")
def _leading_eigenvector(
    diagonal: tuple[float, ...], upper: tuple[float, ...]
) -> tuple[float, float, float, float]:
    """For a symmetric 4 x 4 matrix with no trace, given by its diagonal and its upper rows.

    Newton's method on the characteristic polynomial descends to the greatest eigenvalue
    (Theobald 2005). Just above it, each column of the adjugate lies along the eigenvector, even
    when the eigenvalue is double, as it is for points on a line.
    """
    a, b, c, d = diagonal
    ab, ac, ad, bc, bd, cd = upper
    norm = a * a + b * b + c * c + d * d
    norm += 2 * (ab * ab + ac * ac + ad * ad + bc * bc + bd * bd + cd * cd)
    if norm < 1e-18:
        return 1.0, 0.0, 0.0, 0.0
    minors, determinant = _minors(diagonal, upper, 0.0)
    linear = -sum(minors)
    root = np.sqrt(0.75 * norm) * (1 + 1e-6)
    for _ in range(60):
        value = ((root * root - norm / 2) * root + linear) * root + determinant
        step = value / ((4 * root * root - norm) * root + linear)
        root -= step
        if step < 1e-7 * root:
            break
    root *= 1 + 1e-10
    a, b, c, d = a - root, b - root, c - root, d - root
    (w, x, y, z), _ = _minors(diagonal, upper, root)
    wx = -_determinant(ab, bc, bd, ac, c, cd, ad, cd, d)
    wy = _determinant(ab, b, bd, ac, bc, cd, ad, bd, d)
    wz = -_determinant(ab, b, bc, ac, bc, c, ad, bd, cd)
    xy = -_determinant(a, ab, ad, ac, bc, cd, ad, bd, d)
    xz = _determinant(a, ab, ac, ac, bc, c, ad, bd, cd)
    yz = -_determinant(a, ab, ac, ab, b, bc, ad, bd, cd)
    longest, size = (1.0, 0.0, 0.0, 0.0), 0.0
    for column in ((w, wx, wy, wz), (wx, x, xy, xz), (wy, xy, y, yz), (wz, xz, yz, z)):
        square = column[0] ** 2 + column[1] ** 2 + column[2] ** 2 + column[3] ** 2
        if square > size:
            longest, size = column, square
    unit = 1 / np.sqrt(size) if size else 1.0
    return longest[0] * unit, longest[1] * unit, longest[2] * unit, longest[3] * unit


@njit(cache=True)
def _minors(
    diagonal: tuple[float, ...], upper: tuple[float, ...], shift: float
) -> tuple[tuple[float, float, float, float], float]:
    """The four principal minors and the determinant, with `shift` taken off the diagonal."""
    a, b, c, d = diagonal[0] - shift, diagonal[1] - shift, diagonal[2] - shift, diagonal[3] - shift
    ab, ac, ad, bc, bd, cd = upper
    minors = (
        _determinant(b, bc, bd, bc, c, cd, bd, cd, d),
        _determinant(a, ac, ad, ac, c, cd, ad, cd, d),
        _determinant(a, ab, ad, ab, b, bd, ad, bd, d),
        _determinant(a, ab, ac, ab, b, bc, ac, bc, c),
    )
    determinant = a * minors[0] - ab * _determinant(ab, bc, bd, ac, c, cd, ad, cd, d)
    determinant += ac * _determinant(ab, b, bd, ac, bc, cd, ad, bd, d)
    return minors, determinant - ad * _determinant(ab, b, bc, ac, bc, c, ad, bd, cd)


@njit(cache=True)
def _determinant(
    a: float, b: float, c: float, d: float, e: float, f: float, g: float, h: float, i: float
) -> float:
    """Of a 3 x 3 matrix, row after row."""
    return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
