"""The examples that a unit or a family gives, and how much each weighs."""

import numpy as np
from jaxtyping import Int

from drfold_lib.features.secondary import predict_pairs
from drfold_lib.structure.nucleotides import decode, split_chains
from drfold_lib.training.dataset import Example, Unit
from drfold_lib.training.homologues import Homologue
from drfold_lib.training.variants import domains, mutate

#: Longer units are learnt as domains and spatial crops; ViennaRNA gets them mostly wrong.
_MAX_WHOLE = 700
#: Whole RNAs long enough to have a tertiary fold are what users predict, and weigh more.
_MIN_FOLDED, _FOLDED_WEIGHT = 50, 2
#: Units longer than this also give domains.
_MIN_DIVIDED = 130
#: Domains for every 150 residues of a unit with no relatives, and for every mutant.
_DOMAINS = 3
#: A family of n members weighs as much as this times the root of n lone units.
_FAMILY_WEIGHT = 0.7


def unit_examples(index: int, unit: Unit, share: float, mutants: int, seed: int) -> list[Example]:
    """The unit's own sequence, its mutants, and its domains. `share` is its cluster weight."""
    rng = np.random.default_rng([seed, index])
    length = len(unit.letters)
    whole = np.arange(length)
    variants = []
    if length <= _MAX_WHOLE:
        # An RNA with hardly a pair takes its shape from a protein that we do not see.
        weight = share * (1.0 if (unit.partners >= 0).mean() > 0.2 else 0.25)
        count = int(np.ceil(mutants * weight * min(1.0, 150 / length)))
        weight *= _FOLDED_WEIGHT if length >= _MIN_FOLDED else 1
        variants.append((whole, unit.letters, weight * (0.6 if count else 1)))
        for _ in range(count):
            variants.append((whole, mutate(unit.letters, unit.partners, rng), weight * 0.4 / count))
    if length > _MIN_DIVIDED:
        weight = share * length / 150
        found = domains(unit, int(np.ceil(_DOMAINS * max(mutants, 1) * weight)), rng)
        for source in found:
            variants.append((source, unit.letters[source], min(weight / len(found), 0.3)))
    return [
        _example(index, source, letters, unit.chain[source], w) for source, letters, w in variants
    ]


def family_examples(family: list[Homologue]) -> list[Example]:
    weight = _FAMILY_WEIGHT / len(family) ** 0.5
    return [_example(m.unit, m.source, m.letters, np.zeros_like(m.letters), weight) for m in family]


def _example(
    unit: int,
    source: Int[np.ndarray, " res"],
    letters: Int[np.ndarray, " res"],
    chain: Int[np.ndarray, " res"],
    weight: float,
) -> Example:
    """With pairs predicted as they would be for a target."""
    predicted = predict_pairs(split_chains(decode(letters), chain))
    return Example(unit, source, letters, chain, predicted, weight)
