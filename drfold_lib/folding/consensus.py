"""One geometry from an ensemble's, and the base pairs that it implies."""

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.networks.predictions import GeometryPrediction
from drfold_lib.structure.nucleotides import CAN_PAIR, UNKNOWN
from drfold_lib.structure.pairs import greedy_partners

_MIN_PAIRING = 0.4


def mean_geometry(members: list[GeometryPrediction]) -> GeometryPrediction:
    """Each pair's mean over the members that list it."""
    listed = np.concatenate([member.pairs for member in members]).astype(np.int64)
    _, first, row, count = np.unique(
        listed[:, 0] << 32 | listed[:, 1],
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    rows = np.split(row, np.cumsum([len(member.pairs) for member in members])[:-1])
    means = {}
    for name in vars(members[0]).keys() - {"pairs"}:
        total = np.zeros((len(first), *getattr(members[0], name).shape[1:]), dtype=np.float32)
        for member, own in zip(members, rows, strict=True):
            total[own] += getattr(member, name)
        means[name] = (total.T / count.astype(np.float32)).T
    return GeometryPrediction(pairs=listed[first], **means)


def likely_pairs(
    geometry: GeometryPrediction, letters: Int[np.ndarray, " res"], known: Int[np.ndarray, " res"]
) -> tuple[Int[np.ndarray, " res"], Float[np.ndarray, " res"]]:
    """Partners (the known first, then the likeliest), and each residue's probability of its own."""
    i, j = geometry.pairs.T
    possible = CAN_PAIR[letters[i], letters[j]] | (letters[i] == UNKNOWN) | (letters[j] == UNKNOWN)
    order = np.argsort(-geometry.pairing, kind="stable")
    order = order[(possible & (geometry.pairing > _MIN_PAIRING))[order]]
    given = np.flatnonzero(known >= 0)
    partners = greedy_partners(len(letters), np.r_[given, i[order]], np.r_[known[given], j[order]])
    probability = np.zeros(len(letters))
    made = partners[i] == j
    probability[i[made]] = probability[j[made]] = geometry.pairing[made]
    probability[given] = 1
    return partners, probability
