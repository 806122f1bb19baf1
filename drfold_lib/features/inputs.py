"""The arrays that a network reads, made the same way in training and in prediction."""

import numpy as np
from jaxtyping import Int

from drfold_lib.features.pair_channels import CHANNELS, PairChannels

#: ViennaRNA's channels, then the pairs that the user vouches for.
PAIR_CHANNELS = len(CHANNELS) + 1
#: Upper ends of the bins of steps along the chain or through pairs; the last bin is open.
_STEP_EDGES = np.array([*range(13), 14, 16, 18, 20, 23, 26, 30, 34, 39, 45, 52, 60, 75, 100])
_STEP_BIN = np.searchsorted(_STEP_EDGES, np.arange(_STEP_EDGES[-1] + 2))
PATH_BINS = len(_STEP_EDGES) + 1
#: Signed separations, and one bin each for an earlier and a later chain.
OFFSET_BINS = 2 * PATH_BINS + 1
#: The features with two residue axes.
PAIRWISE = ("channels", "offset", "path")


def network_inputs(
    letters: Int[np.ndarray, " res"],
    chain: Int[np.ndarray, " res"],
    predicted: PairChannels,
    known: Int[np.ndarray, " res"] | None = None,
    position: Int[np.ndarray, " res"] | None = None,
) -> dict[str, np.ndarray]:
    """Features of one RNA.

    `known` holds partners (or -1) that override the prediction. `position` numbers the residues
    of a crop as they stand in the whole molecule.
    """
    length = len(letters)
    position = np.arange(length) if position is None else position
    channels = np.zeros((length, length, PAIR_CHANNELS), dtype=np.float32)
    i, j = predicted.pairs.T
    channels[i, j, :-1] = channels[j, i, :-1] = predicted.values
    partners = predicted.partners(length)
    if known is not None:
        given = np.flatnonzero(known >= 0)
        channels[given] = channels[:, given] = 0
        channels[given, known[given]] = 1
        partners[np.isin(partners, given)] = -1
        partners[given] = known[given]
    separation = position[None] - position[:, None]
    offset = np.sign(separation) * _STEP_BIN[np.minimum(np.abs(separation), len(_STEP_BIN) - 1)]
    offset = np.where(chain[None] == chain[:, None], offset, np.sign(separation) * PATH_BINS)
    linked = (np.diff(position) == 1) & (np.diff(chain) == 0)
    return {
        "letters": letters.astype(np.int64),
        "ends": np.r_[True, ~linked] + 2 * np.r_[~linked, True],
        "mask": np.ones(length, dtype=np.float32),
        "channels": channels,
        "offset": (offset + PATH_BINS).astype(np.int64),
        "path": _STEP_BIN[path_lengths(linked, partners)],
    }


def path_lengths(
    linked: np.ndarray, partners: Int[np.ndarray, " res"]
) -> Int[np.ndarray, "res res"]:
    """Fewest steps between residues along the backbone and across pairs, capped past the last bin."""
    cap = len(_STEP_BIN) - 1
    own = np.arange(len(partners))
    neighbours = (
        own - np.r_[False, linked],
        own + np.r_[linked, False],
        np.where(partners < 0, own, partners),
    )
    steps = np.full((len(own), len(own)), cap, dtype=np.uint8)
    steps[own, own] = 0
    for _ in range(cap):
        nearer = np.minimum(steps, np.minimum.reduce([steps[rows] for rows in neighbours]) + 1)
        if np.array_equal(nearer, steps):
            break
        steps = nearer
    return steps
