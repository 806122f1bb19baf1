"""What an alignment tells about its query (SPOT-RNA-2D, section 2.2)."""

from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float, Int, UInt8

from drfold_lib.features.alignments.alignment import (
    GAP,
    STATES,
    Alignment,
    sequence_weights,
    subsample,
)
from drfold_lib.features.alignments.couplings import MAX_COLUMNS, coupling_scores

#: Work is bounded by these: rows² x columns for the weights, rows x columns² for the couplings.
_MAX_COMPARISONS, _MAX_PRODUCTS = 8e9, 1.6e8
#: Rows kept for the consensus fold, and the least share of the query that each must cover.
_SAMPLE_ROWS, _MIN_COVERAGE = 24, 0.7
#: With weaker couplings than this, the rows are a handful of near copies.
_MIN_COUPLING = 0.02
#: Columns nearer than this are coupled by shared gaps and stacking, whatever the fold.
_MIN_SEPARATION = 4
_NOISE_FLOOR = 0.004


@dataclass(frozen=True, eq=False)
class AlignmentFeatures:
    #: How many rows have each of `LETTERS` in each column, unweighted; N counts the gaps.
    counts: Float[np.ndarray, "res state"]
    #: Symmetric DCA scores on PLMC's scale.
    couplings: Float[np.ndarray, "res res"]
    #: The query and a few diverse rows; none if the features came without their alignment.
    sample: UInt8[np.ndarray, "row res"]
    #: The sum of the sequence weights; NaN if the features came without their alignment.
    neff: Float[np.ndarray, ""]

    @classmethod
    def without_rows(
        cls, counts: Float[np.ndarray, "res state"], couplings: Float[np.ndarray, "res res"]
    ) -> "AlignmentFeatures":
        return cls(counts, couplings, np.zeros((0, len(counts)), np.uint8), np.array(np.nan))

    @property
    def depth(self) -> int:
        return round(float(self.counts.sum(1).max()))

    @property
    def informative(self) -> bool:
        """Whether it is worth more than the query alone. Nothing uses it otherwise."""
        return bool(np.triu(self.couplings, _MIN_SEPARATION).max() >= _MIN_COUPLING)

    @property
    def profile(self) -> Float[np.ndarray, "res 4"]:
        """The frequencies of A, C, G and U among the rows that have no gap there."""
        counts = self.counts[:, :GAP] + 0.05
        return counts / counts.sum(1, keepdims=True)

    @property
    def noise(self) -> float:
        """The size of a coupling between unrelated columns, which most pairs are."""
        scores = self.couplings[np.triu_indices(len(self.couplings), _MIN_SEPARATION)]
        return _NOISE_FLOOR + (float(np.quantile(np.abs(scores), 0.8)) if len(scores) else 0.0)

    def select(self, residues: Int[np.ndarray, " kept"]) -> "AlignmentFeatures":
        return replace(
            self,
            counts=self.counts[residues],
            couplings=self.couplings[np.ix_(residues, residues)],
            sample=self.sample[:, residues],
        )


def alignment_features(alignment: Alignment) -> AlignmentFeatures:
    """A very deep alignment is subsampled, the same way every time; Neff is then the sample's."""
    rows, rng = alignment.rows, np.random.default_rng(0)
    length, counts = rows.shape[1], state_counts(rows)
    rows = rows[subsample(np.ones(len(rows)), int((_MAX_COMPARISONS / length) ** 0.5), rng)]
    weights = sequence_weights(rows)
    fitted = subsample(weights, int(_MAX_PRODUCTS / min(length, MAX_COLUMNS) ** 2), rng)
    fitted_weights = weights if len(fitted) == len(rows) else sequence_weights(rows[fitted])
    covering = np.flatnonzero(np.r_[True, (rows[1:] != GAP).mean(1) >= _MIN_COVERAGE])
    return AlignmentFeatures(
        counts,
        coupling_scores(rows[fitted], fitted_weights),
        rows[covering[subsample(weights[covering], _SAMPLE_ROWS, rng)]],
        np.array(weights.sum()),
    )


def state_counts(rows: UInt8[np.ndarray, "row res"]) -> Float[np.ndarray, "res state"]:
    return np.stack([(rows == state).sum(0) for state in range(STATES)], axis=1).astype(np.float32)
