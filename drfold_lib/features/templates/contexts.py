"""The part that each residue plays in a secondary structure."""

import numpy as np
from jaxtyping import Bool, Int

#: In a loop other than a hairpin's; 5' or 3' side of a nested pair; in a hairpin loop; in a
#: pseudoknot's pair; without coordinates. A predicted structure has only the first four.
CONTEXTS = LOOP, OPENING, CLOSING, HAIRPIN, KNOT, UNRESOLVED = range(6)


def pair_contexts(partners: Int[np.ndarray, " res"]) -> Int[np.ndarray, " res"]:
    """Each residue's context, from its partner (or -1)."""
    first = np.flatnonzero(partners > np.arange(len(partners)))
    second = partners[first]
    knotted = _knotted(first, second)
    contexts = np.full(len(partners), LOOP)
    contexts[first[~knotted]], contexts[second[~knotted]] = OPENING, CLOSING
    nested = np.flatnonzero(contexts != LOOP)
    for start in np.flatnonzero(partners[nested[:-1]] == nested[1:]):
        contexts[nested[start] + 1 : nested[start + 1]] = HAIRPIN
    contexts[first[knotted]] = contexts[second[knotted]] = KNOT
    return contexts


def _knotted(
    first: Int[np.ndarray, " pair"], second: Int[np.ndarray, " pair"]
) -> Bool[np.ndarray, " pair"]:
    """Of two pairs that cross, the one that crosses more pairs: it lies in the shorter stem."""
    crossing = (first[:, None] < first) & (first < second[:, None]) & (second[:, None] < second)
    crossing |= crossing.T
    rank = crossing.sum(1) * len(first) + np.arange(len(first))
    return (crossing & (rank[:, None] > rank)).any(1)
