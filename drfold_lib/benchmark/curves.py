"""Precision against recall, over the non-local pairs of several maps together."""

import numpy as np
import pandas as pd

from drfold_lib.metrics.contacts import Labels, Map, pooled

#: A curve has at most this many points, evenly spread in recall.
_POINTS = 200


def precision_recall(maps: list[Map], labels: list[Labels]) -> pd.DataFrame:
    curve = _curve(maps, labels)
    return curve.groupby(np.ceil(_POINTS * curve["recall"])).head(1)


def average_precision(maps: list[Map], labels: list[Labels]) -> float:
    """The area under the whole curve, taken as steps."""
    curve = _curve(maps, labels)
    return float(np.diff(curve["recall"], prepend=0) @ curve["precision"])


def _curve(maps: list[Map], labels: list[Labels]) -> pd.DataFrame:
    """A point for each distinct score, from the highest, so that tied pairs are called together."""
    scores, true = pooled(maps, labels)
    lowered, place, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    right = np.bincount(place, true).cumsum()
    recall, precision = right / max(true.sum(), 1), right / counts.cumsum()
    return pd.DataFrame({"threshold": -lowered, "recall": recall, "precision": precision})
