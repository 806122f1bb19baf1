"""Other ways to read the networks' predictions, so that the models of a target differ."""

import numpy as np
from jaxtyping import Float, Int
from scipy.spatial.distance import cdist

from drfold_lib.networks.predictions import GeometryPrediction
from drfold_lib.structure.frames import C4
from drfold_lib.structure.geometry import DISTANCES
from drfold_lib.structure.nucleotides import CAN_PAIR
from drfold_lib.targets.target import Restraint

_MIN_PAIRING, _MIN_STEM = 0.03, 3
#: C4' atoms within this many Å touch; a model must hold them further apart for that to be news.
_TOUCHING, _APART = 13.0, 24.0
#: The weight of a guess, against that of a distance that the user gives.
_GUESS_WEIGHT = 0.3


def rival_pairings(
    geometry: GeometryPrediction,
    letters: Int[np.ndarray, " res"],
    partners: Int[np.ndarray, " res"],
    known: Int[np.ndarray, " res"],
) -> list[Int[np.ndarray, " res"]]:
    """`partners` with one more stem each, which displaces its rivals; the likeliest first."""
    i, j = geometry.pairs.T
    free = (known[i] == -1) & (known[j] == -1) & (partners[i] != j)
    free &= CAN_PAIR[letters[i], letters[j]]
    rows = np.flatnonzero(free & (geometry.pairing > _MIN_PAIRING))
    rows = rows[np.lexsort((i[rows], i[rows] + j[rows]))]
    breaks = np.flatnonzero((np.diff(i[rows]) != 1) | (np.diff(j[rows]) != -1)) + 1
    rivals = []
    for stem in np.split(rows, breaks):
        if len(stem) >= _MIN_STEM:
            rival = np.where(np.isin(partners, np.r_[i[stem], j[stem]]), -1, partners)
            rival[i[stem]], rival[j[stem]] = j[stem], i[stem]
            rivals.append((float(geometry.pairing[stem].mean()), rival))
    return [rival for _, rival in sorted(rivals, key=lambda each: -each[0])]


def rival_contact(
    geometry: GeometryPrediction, beads: Float[np.ndarray, "res 3 3"]
) -> Restraint | None:
    """The likeliest contact that `beads` does not make."""
    i, j = geometry.pairs.T
    apart = cdist(beads[:, C4], beads[:, C4])
    chance = geometry.cc[:, : np.searchsorted(DISTANCES["cc"].edges, _TOUCHING) + 1].sum(1)
    chance = chance * (apart[i, j] > _APART)
    if not chance.any():
        return None
    first, second = geometry.pairs[chance.argmax()].tolist()
    return Restraint(first, second, 0.0, _TOUCHING, "C4'", "C4'", _GUESS_WEIGHT)
