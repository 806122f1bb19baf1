"""Copies of the examples with the features of their family's alignment."""

from dataclasses import replace

import numpy as np
from jaxtyping import UInt8

from drfold_lib.features.alignments.alignment import sequence_weights, subsample
from drfold_lib.features.alignments.couplings import coupling_scores
from drfold_lib.features.alignments.features import AlignmentFeatures, state_counts
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.structure.nucleotides import decode, split_chains
from drfold_lib.training.dataset import Example
from drfold_lib.training.homologues import Homologue

_MIN_LENGTH, _MAX_LENGTH = 28, 160
#: Share of the examples of those lengths that get an alignment.
_ALIGNED_RATE = 0.6
#: A copy weighs this many times its example, since real alignments are few.
_ALIGNED_WEIGHT = 3
#: Real alignments are subsampled to one of these depths: the paper's, and two shallower.
_DEPTHS = (10, 20, 50, 100, 200, 500, 1000)


def with_family(examples: list[Example], family: list[Homologue], seed: int) -> list[Example]:
    """The examples of `family`, and copies of some with a subsample of its alignment."""
    copies = []
    for number, (example, member) in enumerate(zip(examples, family, strict=True)):
        rng = np.random.default_rng([seed, example.unit, number])
        if _is_chosen(example, rng):
            rows = np.r_[example.letters[None].astype(np.uint8), member.family[:, member.columns]]
            copies += _aligned(
                example, rows[subsample(np.ones(len(rows)), rng.choice(_DEPTHS), rng)]
            )
    return examples + copies


def _is_chosen(example: Example, rng: np.random.Generator) -> bool:
    return _MIN_LENGTH <= len(example.letters) <= _MAX_LENGTH and rng.random() < _ALIGNED_RATE


def _aligned(example: Example, rows: UInt8[np.ndarray, "row res"]) -> list[Example]:
    """The copy, if the rows are informative."""
    couplings = coupling_scores(rows, sequence_weights(rows))
    features = AlignmentFeatures.without_rows(state_counts(rows), couplings)
    if not features.informative:
        return []
    predicted = predict_pairs(split_chains(decode(example.letters), example.chain), None, features)
    weight = _ALIGNED_WEIGHT * example.weight
    return [replace(example, predicted=predicted, evolution=features, weight=weight)]
