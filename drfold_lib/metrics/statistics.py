"""Statistics for comparing methods over a set of targets."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Shaped
from scipy.special import stdtr

RESAMPLES, LEVEL = 10_000, 0.95
#: CASP leaves a model with a lower raw Z-score out of the mean and the spread.
_TOLERANCE = -2.0
#: A smaller spread is rounding error.
_MIN_SPREAD = 1e-12
#: The most clusters that are drawn at once, which bounds the bootstrap's memory.
_DRAWS = 1_000_000


class PairedTest(NamedTuple):
    """Student's two-tailed test. Both are NaN where the differences have no spread."""

    t: float
    p: float


def bootstrap_interval(
    values: Float[np.ndarray, " target"], clusters: Shaped[np.ndarray, " target"], seed: int
) -> tuple[float, float]:
    """The percentile interval of the mean. Clusters are drawn whole, as their members are alike."""
    _, members, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return np.nan, np.nan
    totals, rng = np.bincount(members, values), np.random.default_rng(seed)
    batch = max(_DRAWS // len(sizes), 1)
    means = []
    for start in range(0, RESAMPLES, batch):
        drawn = rng.integers(len(sizes), size=(min(batch, RESAMPLES - start), len(sizes)))
        means.append(totals[drawn].sum(1) / sizes[drawn].sum(1))
    low, high = np.quantile(np.concatenate(means), [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(low), float(high)


def paired_test(differences: Float[np.ndarray, " pair"]) -> PairedTest:
    """Whether the mean of paired differences is other than zero."""
    count = len(differences)
    if count < 2 or (spread := differences.std(ddof=1)) < _MIN_SPREAD:
        return PairedTest(np.nan, np.nan)
    t = float(differences.mean() / spread * np.sqrt(count))
    return PairedTest(t, float(2 * stdtr(count - 1, -abs(t))))


def casp_z_scores(
    scores: Float[np.ndarray, " method"], floor: float
) -> Float[np.ndarray, " method"]:
    """One target's Z-scores, as in the paper's CASP15 section. Higher scores are better.

    Outliers are dropped, the Z-scores are computed again from the rest, and none is left below
    `floor`. A method with no model (NaN) gets `floor`.
    """
    present = ~np.isnan(scores)
    if not present.any():
        return np.full(len(scores), floor)
    kept = present & (_standardised(scores, scores[present]) >= _TOLERANCE - _MIN_SPREAD)
    return np.where(kept, np.maximum(_standardised(scores, scores[kept]), floor), floor)


def _standardised(
    scores: Float[np.ndarray, " method"], sample: Float[np.ndarray, " kept"]
) -> Float[np.ndarray, " method"]:
    if sample.std() < _MIN_SPREAD:
        return np.zeros(len(scores))
    return (scores - sample.mean()) / sample.std()
