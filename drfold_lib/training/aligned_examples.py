"""Copies of the examples with the features of a real or a simulated alignment."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float, UInt8

from drfold_lib.features.alignments.alignment import sequence_weights, subsample
from drfold_lib.features.alignments.couplings import coupling_scores
from drfold_lib.features.alignments.features import AlignmentFeatures, state_counts
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.structure.frames import N
from drfold_lib.structure.nucleotides import decode, split_chains
from drfold_lib.training.dataset import Example, Unit
from drfold_lib.training.evolution import evolve
from drfold_lib.training.homologues import Homologue
from drfold_lib.training.labels import contact_labels
from drfold_lib.training.variants import partners_within

_MIN_LENGTH, _MAX_LENGTH = 28, 160
#: Share of the examples of those lengths that get an alignment.
_ALIGNED_RATE = 0.6
#: A copy weighs this many times its example, so that about half of the samples have an alignment.
_ALIGNED_WEIGHT = 3
#: Real alignments are subsampled to one of these depths: the paper's, and two shallower.
_DEPTHS = (10, 20, 50, 100, 200, 500, 1000)
#: A simulation of this many rows stands for one up to so many times as deep.
_DEEP_ROWS, _MAX_INFLATION = 256, 12
#: The N-N distance in Å over which the chance that a contact is coupled falls e-fold.
_COUPLING_RANGE = 2.5


def with_simulated(examples: list[Example], unit: Unit, seed: int) -> list[Example]:
    """The examples of `unit`, and copies of some with a simulated alignment."""
    copies = []
    for number, example in enumerate(examples):
        rng = np.random.default_rng([seed, example.unit, number])
        if _is_chosen(example, rng):
            partners = partners_within(unit, example.source)
            predicted = example.predicted.partners(len(partners))
            rows = evolve(example.letters, partners, predicted, _closeness(example, unit), rng)
            inflation = _MAX_INFLATION ** rng.random() if len(rows) >= _DEEP_ROWS else 1
            copies += _aligned(example, rows, inflation)
    return examples + copies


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


def _closeness(example: Example, unit: Unit) -> Float[np.ndarray, "res res"]:
    nitrogens = unit.beads[example.source, N]
    apart = np.nan_to_num(np.linalg.norm(nitrogens[:, None] - nitrogens, axis=-1), nan=np.inf)
    # Paired and stacked bases have their glycosidic nitrogens within 9 Å.
    closeness = np.exp(-np.maximum(apart - 9, 0) / _COUPLING_RANGE)
    return closeness * (contact_labels(unit, example.source) == 1)


def _aligned(
    example: Example, rows: UInt8[np.ndarray, "row res"], inflation: float = 1
) -> list[Example]:
    """The copy, if the rows are informative."""
    couplings = coupling_scores(rows, inflation * sequence_weights(rows))
    features = AlignmentFeatures.without_rows(state_counts(rows), couplings)
    if not features.informative:
        return []
    predicted = predict_pairs(split_chains(decode(example.letters), example.chain), None, features)
    weight = _ALIGNED_WEIGHT * example.weight
    return [replace(example, predicted=predicted, evolution=features, weight=weight)]
