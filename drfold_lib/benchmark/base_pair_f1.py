"""SPOT-RNA-2D's Table 3: how well a map finds base pairs, and how well the other contacts."""

import numpy as np
from jaxtyping import Bool

from drfold_lib.metrics.contacts import Labels, Map, ranked_pairs

#: The best pairs that are called, as multiples of the chain's length.
_CALLED = np.array([0.1, 0.2, 0.25, 0.5, 1, 2, 3, 4, 5])
#: The least |i - j| of a contact that is no base pair.
_APART = 6

Paired = Bool[np.ndarray, "res res"]


def f1_by_kind(maps: list[Map], labels: list[Labels], paired: list[Paired]) -> dict[str, float]:
    """The highest mean F1 over `_CALLED`. While one kind is scored, the other is masked."""
    pairs, others = [], []
    for scores, true, pair in zip(maps, labels, paired, strict=True):
        pairs.append(_f1(scores, np.where(pair & (true >= 0), 1, -np.abs(true)), 1))
        others.append(_f1(scores, np.where(pair, -1, true), _APART))
    return {
        "base_pair_f1": np.mean(pairs, axis=0).max(),
        "other_contact_f1": np.mean(others, axis=0).max(),
    }


def _f1(scores: Map, labels: Labels, separation: int) -> np.ndarray:
    """For each of `_CALLED`."""
    ranked = labels[ranked_pairs(scores, separation)]
    right = np.r_[0, np.cumsum(ranked[ranked >= 0])]
    called = np.minimum((_CALLED * len(labels)).astype(int), len(right) - 1)
    return 2 * right[called] / np.maximum(called + right[-1], 1)
