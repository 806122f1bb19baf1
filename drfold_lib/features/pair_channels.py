"""Predicted base pairs, in a form that needs NumPy alone."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

#: Minimum free energy pairs and pair probabilities under Turner 2004, or an alignment's
#: consensus; maximum expected accuracy pairs and pair probabilities under Andronescu 2007.
CHANNELS = ("mfe", "turner", "mea", "andronescu")


@dataclass(frozen=True, eq=False)
class PairChannels:
    """The non-zero entries of the paper's L x L x 4 pair feature, for i < j."""

    pairs: Int[np.ndarray, "pair 2"]
    values: Float[np.ndarray, "pair 4"]

    def partners(self, length: int) -> Int[np.ndarray, " res"]:
        """Each residue's partner in the maximum expected accuracy structure, or -1."""
        i, j = self.pairs[self.values[:, CHANNELS.index("mea")] > 0.5].T
        partners = np.full(length, -1)
        partners[i], partners[j] = j, i
        return partners

    def overridden(self, known: Int[np.ndarray, " res"] | None) -> "PairChannels":
        """With the `known` pairs (partner or -1) certain, and their residues in no other."""
        if known is None:
            return self
        free = (known[self.pairs] == -1).all(-1)
        given = np.flatnonzero(known > np.arange(len(known)))
        certain = np.ones((len(given), len(CHANNELS)), dtype=np.float32)
        return PairChannels(
            np.r_[self.pairs[free], np.c_[given, known[given]]], np.r_[self.values[free], certain]
        )

    def select(self, residues: Int[np.ndarray, " kept"]) -> "PairChannels":
        """The pairs among the sorted `residues`, renumbered by position in them."""
        inside = np.isin(self.pairs, residues).all(-1)
        return PairChannels(np.searchsorted(residues, self.pairs[inside]), self.values[inside])
