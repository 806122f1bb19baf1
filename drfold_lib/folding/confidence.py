"""How far to trust a model: how well it meets what the networks expect, and how sure they are."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.metrics.tm import distance_scale
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction
from drfold_lib.structure.frames import C4
from drfold_lib.structure.geometry import DISTANCES

#: lDDT's tolerances, and the C4' distance at which two residues have atoms within its 15 Å.
_TOLERANCES, _NEIGHBOURS = (0.5, 1.0, 2.0, 4.0), 20.0
#: A longer RNA is judged as one of this length. The networks' expected errors stop growing past
#: their crops, so against a d0 that grew on, any long chain would look right.
MAX_JUDGED = 720
#: A fold is trusted from this confidence on. The TM-score is harsh on a short RNA, so it is also
#: trusted if its pairs are and the mean expected error is within this many Å.
_SURE_FOLD, _SMALL_ERROR = 0.45, 7.0
#: Pairs are trusted from this expected F1 on.
_SURE_PAIRS = 0.9
#: The least d0 of an interface, in Å.
_INTERFACE_SCALE = 4.0


def verdict(confidence: float, pair_f1: float, mean_error: float) -> str:
    """`fold`; `helices` if the pairs are trusted and their arrangement is not; or `guess`."""
    if confidence >= _SURE_FOLD or (pair_f1 >= _SURE_PAIRS and mean_error <= _SMALL_ERROR):
        return "fold"
    return "helices" if pair_f1 >= _SURE_PAIRS else "guess"


def aligned_error(members: Sequence[FramePrediction]) -> Float[np.ndarray, "res res"]:
    """The ensemble's expected error in Å of residue j, when the model is laid on residue i."""
    return np.stack([member.error for member in members]).mean(0, dtype=np.float32)


def expected_pair_f1(
    partners: Int[np.ndarray, " res"], geometry: GeometryPrediction, known: Int[np.ndarray, " res"]
) -> float:
    """Of a model's base pairs against the true ones. What the user gave is certain."""
    i, j = geometry.pairs.T
    chance = np.where((known[i] == -1) & (known[j] == -1), geometry.pairing, 0)
    given = (known >= 0).sum() / 2
    right = chance[partners[i] == j].sum() + given
    return float(2 * right / max((partners >= 0).sum() / 2 + chance.sum() + given, 1))


def interface_score(error: Float[np.ndarray, "res res"], chain: Int[np.ndarray, " res"]) -> float:
    """As AlphaFold's ipTM: the other chains' expected score, seen from the surest residue."""
    other = chain[:, None] != chain
    scale = max(distance_scale(min(len(error), MAX_JUDGED)), _INTERFACE_SCALE)
    return float(np.average(1 / (1 + (error / scale) ** 2), axis=1, weights=other).max())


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
