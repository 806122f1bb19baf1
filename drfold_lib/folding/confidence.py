"""How far a model can be believed, from how well it meets what the networks expect."""

import numpy as np
from jaxtyping import Float

from drfold_lib.metrics.tm import distance_scale
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction
from drfold_lib.structure.frames import C4, Frames
from drfold_lib.structure.geometry import DISTANCES

#: lDDT's tolerances, and the C4' distance at which two residues have atoms within its 15 Å.
_TOLERANCES, _NEIGHBOURS = (0.5, 1.0, 2.0, 4.0), 20.0
_CENTRES = 32


def predicted_lddt(
    beads: Float[np.ndarray, "res 3 3"], geometry: GeometryPrediction
) -> Float[np.ndarray, " res"]:
    """From 0 to 100: the chance that the true C4' distances near a residue match the model's."""
    i, j = geometry.pairs.T
    edges = np.r_[0, DISTANCES["cc"].edges[: geometry.cc.shape[1] - 1]]
    below = np.c_[np.zeros(len(i)), np.cumsum(geometry.cc[:, :-1], axis=1)]

    def chance_below(distance: np.ndarray) -> np.ndarray:
        place = np.interp(distance, edges, np.arange(len(edges)))
        k, rows = np.minimum(place.astype(int), len(edges) - 2), np.arange(len(i))
        return below[rows, k] + (place - k) * (below[rows, k + 1] - below[rows, k])

    modelled = np.linalg.norm(beads[i, C4] - beads[j, C4], axis=-1)
    ends = [np.minimum([modelled - t, modelled + t], _NEIGHBOURS) for t in _TOLERANCES]
    met = np.mean([chance_below(high) - chance_below(low) for low, high in ends], axis=0)
    near = chance_below(np.full(len(i), _NEIGHBOURS))
    met, near = (np.bincount(np.r_[i, j], np.r_[x, x], len(beads)) for x in (met, near))
    return 100 * met / np.maximum(near, 1e-6)


def predicted_tm(model: Frames, members: list[FramePrediction]) -> float:
    """The TM-score that the networks' expected errors, and the model's departure from them, imply."""
    length = len(model.translation)
    centres = np.unique(np.linspace(0, length - 1, _CENTRES).astype(int))
    scores = []
    for member in members:
        error = np.minimum(member.error, member.error.T)[centres].astype(np.float64)
        scores.append((1 / (1 + (0.5 * error / distance_scale(length)) ** 2)).mean(1).max())
    return float(np.mean(scores))
