"""The TM-score of matched points (Zhang and Skolnick 2004), on RNA's scale (Gong et al. 2019)."""

import numpy as np
from jaxtyping import Float
from numba import njit

from drfold_lib.metrics.superposition import FAST_SUMS, Motion, Points, as_points, fit, moved

#: d0 in Å for RNAs too short for the formula, by the greatest length that it serves.
_SHORT_SCALES = {11: 0.3, 15: 0.4, 19: 0.5, 23: 0.6, 29: 0.7}
_SHORTEST_SEED = 4
_SEED_HALVINGS = 5
_MAX_ROUNDS = 20


def distance_scale(length: int) -> float:
    """d0 in Å: the error at which a residue earns half its score."""
    short = (scale for longest, scale in _SHORT_SCALES.items() if length <= longest)
    return next(short, None) or 0.6 * (length - 0.5) ** 0.5 - 2.5


def tm_score(
    model: Float[np.ndarray, "res 3"], native: Float[np.ndarray, "res 3"], length: int
) -> float:
    """The TM-score of matched C3' atoms, where `length` is the native's resolved length.

    A row that is NaN on either side earns nothing.
    """
    return tm_superposition(model, native, length)[0]


def tm_superposition(
    model: Float[np.ndarray, "res 3"], native: Float[np.ndarray, "res 3"], length: int
) -> tuple[float, Motion]:
    """The TM-score, and the motion of the model that attains it."""
    if model.shape != native.shape or length < 1:
        raise ValueError(f"cannot score {model.shape} against {native.shape} at length {length}")
    shared = np.isfinite(model + native).all(-1)
    total, motion = search(
        as_points(model[shared]), as_points(native[shared]), distance_scale(length), 1, np.inf
    )
    return total / length, motion


@njit(cache=True)
def core_radius(scale: float) -> float:
    """The distance in Å within which points steer the next superposition."""
    return min(max(scale, 4.5), 8.0)


@njit(cache=True)
def search(
    model: Points, native: Points, scale: float, stride: int, cutoff: float
) -> tuple[float, Motion]:
    """The greatest TM sum found, and its motion. Points beyond `cutoff` Å earn nothing.

    Fragments of halving sizes, `stride` apart, each seed a superposition that is refitted on its
    close points until they settle. Most seeds soon reach a set of points that an earlier one
    went through, and stop there.
    """
    count = model.shape[1]
    best, best_motion, motion = 0.0, np.eye(3, 4), np.empty((3, 4))
    chosen, squares = np.empty(count), np.empty(count)
    radius = core_radius(scale)
    seen = {0}
    for halvings in range(_SEED_HALVINGS + 1):
        size = max(count >> halvings if halvings < _SEED_HALVINGS else 0, _SHORTEST_SEED)
        size = min(size, count)
        for offset in range(0, count - size + stride, stride):
            start = min(offset, count - size)
            chosen[:] = 0.0
            chosen[start : start + size] = 1.0
            for refits in range(_MAX_ROUNDS + 1):
                fit(model, native, chosen, motion)
                total = tm_sum(model, native, motion, scale, cutoff, squares)
                if total > best:
                    best, best_motion = total, motion.copy()
                key = _choose(squares, radius + 1 if refits else radius - 1, chosen)
                if key in seen:
                    break
                seen.add(key)
        if size <= _SHORTEST_SEED:
            break
    return best, best_motion


@njit(cache=True)
def _choose(
    squares: Float[np.ndarray, " point"], radius: float, chosen: Float[np.ndarray, " point"]
) -> int:
    """Mark the points within `radius`, widened by half Å to hold three. Returns their hash."""
    limit, inside, key = radius * radius, 0, 0
    for square in squares:
        inside += square < limit
    if inside < 3 < len(squares):
        limit = (radius + 0.5 + np.floor(2 * (np.sqrt(third_least(squares)) - radius)) / 2) ** 2
    for point in range(len(squares)):
        close = squares[point] < limit
        chosen[point] = close
        mixed = (point + 1) * 0x2545F4914F6CDD1D
        key += close * ((mixed ^ (mixed >> 29)) * mixed)
    return key


@njit(cache=True)
def third_least(values: Float[np.ndarray, " point"]) -> float:
    first = second = third = np.inf
    for value in values:
        if value < third:
            first, second, third = (
                min(first, value),
                max(first, min(second, value)),
                max(second, value),
            )
    return third


@njit(cache=True, fastmath=FAST_SUMS, error_model="numpy")
def tm_sum(
    model: Points,
    native: Points,
    motion: Motion,
    scale: float,
    cutoff: float,
    squares: Float[np.ndarray, " point"],
) -> float:
    """The TM sum under one motion. Leaves the squared distances in `squares`."""
    total = 0.0
    for point in range(len(squares)):
        square = 0.0
        for axis in range(3):
            square += (moved(model, point, motion, axis) - native[axis, point]) ** 2
        squares[point] = square
        total += (square <= cutoff * cutoff) * scale * scale / (scale * scale + square)
    return total
