"""Limited-memory BFGS (Nocedal 1980) for energies written in Numba.

SciPy's L-BFGS-B spends longer on each step than our energies take. The loop is in Python because
Numba cannot cache a function that takes another one.
"""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float
from numba import njit

Vector = Float[np.ndarray, " variable"]
#: Returns the energy and a fresh array with its gradient.
Objective = Callable[[Vector], tuple[float, Vector]]

_MEMORY = 10
_SUFFICIENT_DECREASE = 1e-4
_MAX_BACKTRACKS = 20
#: Convergence is judged over this many steps.
_WINDOW = 10


def minimise(
    objective: Objective, start: Vector, steps: int, tolerance: float = 0.0, max_move: float = 2.0
) -> tuple[Vector, float]:
    """The lowest point found, and its energy.

    Stops after `steps`, or once the energy falls by less than `tolerance` a step. No variable
    changes by more than `max_move` in one step.
    """
    x = start
    energy, gradient = objective(x)
    moves, changes = np.zeros((2, _MEMORY, len(x)))
    stored, energies = 0, [energy]
    for _ in range(steps):
        direction, slope = _direction(gradient, moves, changes, stored, max_move)
        if not slope < 0:
            break
        for _ in range(_MAX_BACKTRACKS):
            trial = x + direction
            trial_energy, trial_gradient = objective(trial)
            if trial_energy <= energy + _SUFFICIENT_DECREASE * slope:
                break
            direction, slope = 0.3 * direction, 0.3 * slope
        else:
            break
        change = trial_gradient - gradient
        if change @ direction > 1e-12:
            moves[stored % _MEMORY], changes[stored % _MEMORY] = direction, change
            stored += 1
        x, energy, gradient = trial, trial_energy, trial_gradient
        energies.append(energy)
        if len(energies) > _WINDOW and energies[-_WINDOW - 1] - energy < _WINDOW * tolerance:
            break
    return x, energy


@njit(cache=True, fastmath={"reassoc", "contract"})
def _direction(
    gradient: Vector, moves: np.ndarray, changes: np.ndarray, stored: int, max_move: float
) -> tuple[Vector, float]:
    """The two-loop recursion: the step to try, and the energy's slope along it."""
    step = -gradient
    count = min(stored, _MEMORY)
    shares, curvatures = np.empty(count), np.empty(count)
    for age in range(count):
        slot = (stored - 1 - age) % _MEMORY
        curvatures[age] = _dot(moves[slot], changes[slot])
        shares[age] = _dot(moves[slot], step) / curvatures[age]
        _add(step, -shares[age], changes[slot])
    if count:
        newest = changes[(stored - 1) % _MEMORY]
        step *= curvatures[0] / _dot(newest, newest)
    for age in range(count - 1, -1, -1):
        slot = (stored - 1 - age) % _MEMORY
        _add(step, shares[age] - _dot(changes[slot], step) / curvatures[age], moves[slot])
    largest = np.abs(step).max()
    limit = max_move if count else 0.1 * max_move
    if largest > limit:
        step *= limit / largest
    return step, _dot(step, gradient)


@njit(inline="always")
def _dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@njit(inline="always")
def _add(target: Vector, factor: float, other: Vector) -> None:
    for k in range(len(target)):
        target[k] += factor * other[k]
