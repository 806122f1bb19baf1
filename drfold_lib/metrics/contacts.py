"""Contacts of a structure, and the scores of a predicted map (SPOT-RNA-2D, section 2.5).

Labels are an L x L array of which the upper triangle counts: 1 is a contact, 0 none, -1 unknown.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.spatial import KDTree

from drfold_lib.structure.model import Structure

#: In Å, between two residues' nearest heavy atoms.
CONTACT_DISTANCE = 8.0
#: The least |i - j| of a non-local and of a long-range pair.
NON_LOCAL, LONG_RANGE = 4, 24
#: Long-range precision is given for the top L divided by each of these.
TOP_DIVISORS = (1, 2, 5, 10)
THRESHOLDS = np.arange(1, 100) / 100

Map = Float[np.ndarray, "res res"]
Labels = Int[np.ndarray, "res res"]


class Classification(NamedTuple):
    precision: float
    sensitivity: float
    f1: float
    mcc: float


def contact_pairs(structure: Structure) -> Int[np.ndarray, "pair 2"]:
    """The residues i < j that are in contact, in order."""
    residue = np.nonzero(structure.present)[0]
    tree = KDTree(structure.coordinates[structure.present])
    i, j = residue[tree.query_pairs(CONTACT_DISTANCE, output_type="ndarray").T]
    return np.stack(np.divmod(np.unique((i * len(structure) + j)[i < j]), len(structure)), axis=1)


def ranked_pairs(scores: Map, separation: int = NON_LOCAL) -> tuple[np.ndarray, np.ndarray]:
    """The pairs with j - i of at least `separation`, best first."""
    i, j = np.triu_indices(len(scores), separation)
    order = np.argsort(-scores[i, j], kind="stable")
    return i[order], j[order]


def top_precision(scores: Map, labels: Labels, count: int, separation: int = LONG_RANGE) -> float:
    """The share of contacts among the `count` best labelled pairs; NaN if there is no contact."""
    ranked = labels[ranked_pairs(scores, separation)]
    ranked = ranked[ranked >= 0]
    return float(ranked[: max(count, 1)].mean()) if ranked.any() else math.nan


def classify(maps: Sequence[Map], labels: Sequence[Labels], threshold: float) -> Classification:
    """Scores over the non-local pairs of all maps together."""
    probability, true = pooled(maps, labels)
    return _classification(probability >= threshold, true)


def best_threshold(maps: Sequence[Map], labels: Sequence[Labels]) -> float:
    """The one of `THRESHOLDS` with the highest pooled F1."""
    probability, true = pooled(maps, labels)
    return float(max(THRESHOLDS, key=lambda value: _classification(probability >= value, true).f1))


def pooled(
    maps: Sequence[Map], labels: Sequence[Labels]
) -> tuple[Float[np.ndarray, " pair"], Bool[np.ndarray, " pair"]]:
    """The score of each labelled non-local pair of all maps, and whether it is a contact."""
    scored = [np.triu(label >= 0, NON_LOCAL) for label in labels]
    return (
        np.concatenate([scores[mask] for scores, mask in zip(maps, scored, strict=True)]),
        np.concatenate([label[mask] == 1 for label, mask in zip(labels, scored, strict=True)]),
    )


def _classification(
    called: Bool[np.ndarray, " pair"], true: Bool[np.ndarray, " pair"]
) -> Classification:
    """A score whose denominator is zero counts as zero."""
    total, calls, contacts, right = len(true), *map(int, map(np.sum, (called, true, called & true)))
    spread = math.sqrt(calls * contacts * (total - calls) * (total - contacts))
    return Classification(
        right / max(calls, 1),
        right / max(contacts, 1),
        2 * right / max(calls + contacts, 1),
        (right * total - calls * contacts) / max(spread, 1),
    )
