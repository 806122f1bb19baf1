"""Which copy of a chain in a model is which copy in its native, by superposition."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.metrics.tm import distance_scale
from drfold_lib.structure.frames import Frames

#: So many of a chain's residues stand for it in the search.
_SAMPLES = 16
#: The most superpositions to start from, unless one chain alone has more pairings.
_MAX_SEEDS = 256
_MAX_ROUNDS = 6
#: In Å: TM-score's own d0 is too sharp to tell which distant copy is the nearer.
_MIN_SCALE = 5.0


class Pairing(NamedTuple):
    """A chain of the native, a part of the model that it may be, and their aligned residues."""

    chain: int
    part: int
    native_rows: Int[np.ndarray, " pair"]
    model_rows: Int[np.ndarray, " pair"]


def assignments(
    pairings: list[Pairing], model: Float[np.ndarray, "res 3"], native: Float[np.ndarray, "res 3"]
) -> list[list[Pairing]]:
    """Ways to choose pairings that share no chain and no part, the best fit first.

    One pairing's superposition tells how well every other fits, the Hungarian method chooses among
    them, and the choice is superposed anew until it settles. Nothing depends on their order.
    """
    from scipy.optimize import linear_sum_assignment

    ours, theirs, weights = _samples(pairings, model, native)
    chain, part = np.array([each[:2] for each in pairings]).T
    index = np.full((chain.max() + 1, part.max() + 1), -1)
    index[chain, part] = range(len(pairings))
    scale = max(distance_scale(len(native)), _MIN_SCALE)
    found: dict[tuple[int, ...], float] = {}
    for seed in _seeds(chain, part, ours, theirs, weights):
        chosen: tuple[int, ...] = (seed,)
        for _ in range(_MAX_ROUNDS):
            placed = weights[chosen, :] > 0
            motion = Frames.fit(ours[chosen, :][placed], theirs[chosen, :][placed])
            squares = ((motion.apply(ours) - theirs) ** 2).sum(-1)
            gains = np.r_[(weights / (1 + squares / scale**2)).sum(1), -len(native)]
            picked = index[linear_sum_assignment(gains[index], maximize=True)]
            chosen = tuple(picked[picked >= 0].tolist())
            settled = chosen in found
            found[chosen] = max(found.get(chosen, 0.0), gains[list(chosen)].sum())
            if settled or not weights[chosen, :].any():
                break
    return [[pairings[k] for k in each] for each in sorted(found, key=lambda each: -found[each])]


def _samples(
    pairings: list[Pairing], model: Float[np.ndarray, "res 3"], native: Float[np.ndarray, "res 3"]
) -> tuple[np.ndarray, np.ndarray, Float[np.ndarray, "pairing sample"]]:
    """Evenly spaced points of each pairing on both sides, and how many residues each stands for."""
    ours, theirs = np.zeros((2, len(pairings), _SAMPLES, 3))
    weights = np.zeros((len(pairings), _SAMPLES))
    for row, pairing in enumerate(pairings):
        own, other = model[pairing.model_rows], native[pairing.native_rows]
        placed = np.flatnonzero(np.isfinite(own + other)[:, 0])
        if count := min(len(placed), _SAMPLES):
            kept = placed[np.arange(count) * len(placed) // count]
            ours[row, :count], theirs[row, :count] = own[kept], other[kept]
            weights[row, :count] = len(placed) / count
    return ours, theirs, weights


def _seeds(
    chain: Int[np.ndarray, " pairing"],
    part: Int[np.ndarray, " pairing"],
    ours: Float[np.ndarray, "pairing sample 3"],
    theirs: Float[np.ndarray, "pairing sample 3"],
    weights: Float[np.ndarray, "pairing sample"],
) -> list[int]:
    """Every pairing of the longest and most central chains, on the side that has fewer."""
    usable = np.flatnonzero(weights.any(1))
    if len(usable) <= _MAX_SEEDS:
        return usable.tolist()
    side, points = (chain, theirs) if len(set(chain)) <= len(set(part)) else (part, ours)
    sizes = weights[usable].sum(1)
    centres = (weights[usable, :, None] * points[usable]).sum(1) / sizes[:, None]
    ranked = usable[np.lexsort((np.linalg.norm(centres - centres.mean(0), axis=1), -sizes.round()))]
    return usable[np.isin(side[usable], side[ranked[:_MAX_SEEDS]])].tolist()
