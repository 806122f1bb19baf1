"""How much of the native's pseudoknots a model has."""

import numpy as np
from jaxtyping import Int

from drfold_lib.metrics.matching import Match
from drfold_lib.structure.pairs import canonical_partners


def pseudoknot_recovery(match: Match) -> float | None:
    """The share of the native's crossing pairs that the model forms, and crosses too."""
    native = crossing_pairs(canonical_partners(match.native))
    if not native:
        return None
    partners = np.r_[canonical_partners(match.model), -1][match.in_model]
    model = crossing_pairs(np.r_[match.in_native, -1][partners])
    return len(model & native) / len(native)


def crossing_pairs(partners: Int[np.ndarray, " res"]) -> set[tuple[int, int]]:
    """The pairs that cross another. Both stems of a knot count, so neither is favoured."""
    first = np.flatnonzero(partners > np.arange(len(partners)))
    second = partners[first]
    crosses = (first[:, None] < first) & (first < second[:, None]) & (second[:, None] < second)
    knotted = crosses.any(0) | crosses.any(1)
    return set(zip(first[knotted].tolist(), second[knotted].tolist(), strict=True))
