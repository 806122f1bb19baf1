"""How well a model meets what the networks expect."""

import numpy as np
from jaxtyping import Float

from drfold_lib.metrics.tm import distance_scale
from drfold_lib.networks.predictions import GeometryPrediction
from drfold_lib.structure.frames import C4
from drfold_lib.structure.geometry import DISTANCES

#: lDDT's tolerances, and the C4' distance at which two residues have atoms within its 15 Å.
_TOLERANCES, _NEIGHBOURS = (0.5, 1.0, 2.0, 4.0), 20.0
#: A longer RNA is judged as one of this length. The networks' expected errors stop growing past
#: their crops, so against a d0 that grew on, any long chain would look right.
MAX_JUDGED = 720


def predicted_lddt(
    beads: Float[np.ndarray, "res 3 3"], geometry: GeometryPrediction
) -> Float[np.ndarray, " res"]:
    """From 0 to 100: the chance that the true C4' distances near a residue match the model's."""
    i, j = geometry.pairs.T
    tolerance = np.array(_TOLERANCES)[:, None]
    limits = _modelled(beads, geometry) + np.array([-tolerance, tolerance])
    low, high = _chance_below(geometry, np.minimum(limits, _NEIGHBOURS))
    met, near = (high - low).mean(0), _chance_below(geometry, np.full(len(i), _NEIGHBOURS))
    met, near = (np.bincount(np.r_[i, j], np.r_[x, x], len(beads)) for x in (met, near))
    return 100 * met / np.maximum(near, 1e-6)


def expected_overlap(beads: Float[np.ndarray, "res 3 3"], geometry: GeometryPrediction) -> float:
    """The chance that a true C4' distance is within half the TM-score's d0 of the model's."""
    tolerance = distance_scale(min(len(beads), MAX_JUDGED)) / 2 * np.array([[-1], [1]])
    low, high = _chance_below(geometry, _modelled(beads, geometry) + tolerance)
    return float((high - low).sum() / max(len(low), 1))


def expected_score(error: Float[np.ndarray, "res res"]) -> float:
    """The TM-score that the networks' expected errors imply, seen from the surest residue."""
    error = np.minimum(error, error.T) / 2
    return float(
        (1 / (1 + (error / distance_scale(min(len(error), MAX_JUDGED))) ** 2)).mean(1).max()
    )


def _modelled(
    beads: Float[np.ndarray, "res 3 3"], geometry: GeometryPrediction
) -> Float[np.ndarray, " pair"]:
    i, j = geometry.pairs.T
    return np.linalg.norm(beads[i, C4] - beads[j, C4], axis=-1)


def _chance_below(
    geometry: GeometryPrediction, distance: Float[np.ndarray, "*any pair"]
) -> Float[np.ndarray, "*any pair"]:
    edges, rows = (
        np.r_[0, DISTANCES["cc"].edges[: geometry.cc.shape[1] - 1]],
        np.arange(len(geometry.cc)),
    )
    below = np.c_[np.zeros(len(rows)), np.cumsum(geometry.cc[:, :-1], axis=1)]
    place = np.interp(distance, edges, np.arange(len(edges)))
    k = np.minimum(place.astype(int), len(edges) - 2)
    return below[rows, k] + (place - k) * (below[rows, k + 1] - below[rows, k])
