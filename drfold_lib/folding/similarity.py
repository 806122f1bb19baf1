"""How alike two models of one target are."""

from collections.abc import Iterable

import numpy as np
from jaxtyping import Float

from drfold_lib.metrics.tm import distance_scale
from drfold_lib.structure.frames import C4, Frames

_SEEDS, _REFITS = 8, 6
#: Models more alike than this TM-score, with a d0 of at least this many Å, are near-copies.
_SAME, _SAME_SCALE = 0.85, 1.5
#: Different predictors seldom agree as well as this.
COPIED = 0.97


def quick_tm(
    first: Float[np.ndarray, "res 3 3"],
    second: Float[np.ndarray, "res 3 3"],
    least_scale: float = 0.0,
) -> float:
    """A quick TM-score on C4' atoms, from a few reweighted fits. NaN residues earn nothing."""
    shared = np.isfinite(first[:, C4] + second[:, C4]).all(-1)
    source, target = first[shared, C4].astype(float), second[shared, C4].astype(float)
    if len(source) < 3:
        return 0.0
    scale = max(distance_scale(len(first)), least_scale)
    place = np.linspace(0, _SEEDS, len(source))
    weight = np.exp(-((place - np.arange(_SEEDS)[:, None] - 0.5) ** 2))
    for reach in np.geomspace(max(2 * scale, 3.0), scale, _REFITS):
        motion = Frames.fit_weighted(source, target, weight)
        squares = ((motion.apply(source) - target) ** 2).sum(-1)
        weight = (1 + squares / reach**2) ** -2
    return float((1 / (1 + squares / scale**2)).sum(1).max() / len(first))


def is_distinct(
    beads: Float[np.ndarray, "res 3 3"],
    others: Iterable[Float[np.ndarray, "res 3 3"]],
    same: float = _SAME,
) -> bool:
    """Whether `beads` is no near-copy of any of the `others`, over the residues that it has."""
    limit = same * np.isfinite(beads[:, C4]).mean()
    return all(quick_tm(beads, other, _SAME_SCALE) < limit for other in others)
