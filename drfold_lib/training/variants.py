"""More sequences for the same shapes: domains of large units, and covarying mutants."""

from dataclasses import replace

import numpy as np
from jaxtyping import Bool, Int

from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.structure.nucleotides import CAN_PAIR, UNKNOWN, encode
from drfold_lib.training.dataset import Example, Unit

#: Canonical pairs, and roughly how often each stands in structured RNAs.
PAIRS = np.array([encode(pair) for pair in ("GC", "CG", "AU", "UA", "GU", "UG")])
PAIR_SHARES = (0.31, 0.29, 0.15, 0.16, 0.045, 0.045)
_DOMAIN_LENGTHS = (30, 300)
#: A domain may have at most this share of its residues paired outside it.
_MAX_LEAVING = 0.06
_LOOP_LETTERS = encode("AAUUCG")
#: A mutant that keeps its parent's predicted pairs leaves the wrong ones possible, if this likely.
_PLAUSIBLE = 0.25
_MEAN_TAIL = 4


def positions_within(unit: Unit, source: Int[np.ndarray, " res"]) -> Int[np.ndarray, " unit+1"]:
    """Where each of the unit's residues stands in `source`, or -1; and -1 for the index -1."""
    position = np.full(len(unit.letters) + 1, -1)
    position[source] = np.arange(len(source))
    position[-1] = -1
    return position


def partners_within(unit: Unit, source: Int[np.ndarray, " res"]) -> Int[np.ndarray, " res"]:
    """The unit's pairs among `source`, numbered by position in it."""
    return np.where(source < 0, -1, positions_within(unit, source)[unit.partners[source]])


def some_stems(
    partners: Int[np.ndarray, " res"], share: float, rng: np.random.Generator
) -> Bool[np.ndarray, " res"]:
    """Both strands of a random share of the stems."""
    opening = np.flatnonzero(partners > np.arange(len(partners)))
    turns = (np.diff(opening, prepend=-9) > 3) | (np.abs(np.diff(partners[opening], prepend=0)) > 3)
    drawn = opening[(rng.random(len(opening) + 1) < share)[np.cumsum(turns)]]
    return np.isin(np.arange(len(partners)), [drawn, partners[drawn]])


def mutate(
    letters: Int[np.ndarray, " res"], partners: Int[np.ndarray, " res"], rng: np.random.Generator
) -> Int[np.ndarray, " res"]:
    """Swap pairs as evolution does, and change few of the loop residues, which carry the motifs."""
    rate = rng.uniform(0.05, 0.7)
    mutant = letters.copy()
    opening = np.flatnonzero(
        (partners > np.arange(len(letters))) & (rng.random(len(letters)) < rate)
    )
    mutant[opening], mutant[partners[opening]] = rng.choice(PAIRS, len(opening), p=PAIR_SHARES).T
    loose = (partners < 0) & ((rng.random(len(letters)) < rate / 6) | (letters == UNKNOWN))
    mutant[loose] = rng.choice(_LOOP_LETTERS, loose.sum())
    return mutant


def mutated(
    example: Example, partners: Int[np.ndarray, " res"], rng: np.random.Generator
) -> Example:
    """A mutant for which ViennaRNA might predict the same pairs, so that it need not be asked."""
    pairs, values = example.predicted.pairs, example.predicted.values
    wrong = pairs[(partners[pairs[:, 0]] != pairs[:, 1]) & (values.max(1) > _PLAUSIBLE)].ravel()
    held = np.r_[wrong, partners[wrong][partners[wrong] >= 0]]
    letters = mutate(example.letters, partners, rng)
    letters[held] = example.letters[held]
    possible = CAN_PAIR[*letters[pairs.T]]
    return replace(
        example, letters=letters, predicted=PairChannels(pairs[possible], values[possible])
    )


def with_tails(example: Example, room: int, rng: np.random.Generator) -> Example:
    """With up to `room` loose residues at its ends, which targets have and structures lack."""
    before, after = rng.geometric(1 / _MEAN_TAIL, 2) - 1
    if before + after > room:
        return example

    def padded(mapping: Int[np.ndarray, " res"]) -> Int[np.ndarray, " longer"]:
        return np.r_[[-1] * before, mapping, [-1] * after].astype(np.int64)

    tails = rng.choice(_LOOP_LETTERS, before + after)
    return replace(
        example,
        source=padded(example.source),
        letters=np.r_[tails[:before], example.letters, tails[before:]],
        chain=np.pad(example.chain, (before, after), mode="edge"),
        predicted=PairChannels(example.predicted.pairs + before, example.predicted.values),
        templates=tuple(replace(t, mapping=padded(t.mapping)) for t in example.templates),
    )


def misled(
    partners: Int[np.ndarray, " res"], predicted: Int[np.ndarray, " res"], rng: np.random.Generator
) -> Int[np.ndarray, " res"]:
    """`partners` with some of the wrongly predicted stems, and without some of the missed ones."""
    shown, bent = partners.copy(), rng.uniform(0.2, 1)
    shown[some_stems(np.where(partners == predicted, -1, partners), bent / 2, rng)] = -1
    wrong = some_stems(np.where(partners == predicted, -1, predicted), bent, rng)
    shown[(shown >= 0) & wrong[shown]] = -1
    shown[wrong] = predicted[wrong]
    return shown


def domains(unit: Unit, count: int, rng: np.random.Generator) -> list[Int[np.ndarray, " res"]]:
    """Up to `count` stretches that keep nearly all their pairs to themselves."""
    found = []
    for _ in range(60 * count):
        length = int(np.exp(rng.uniform(*np.log(_DOMAIN_LENGTHS))))
        start = rng.integers(max(len(unit.letters) - length, 0) + 1)
        source = np.arange(len(unit.letters))[start : start + length]
        inside = partners_within(unit, source) >= 0
        leaving = (unit.partners[source] >= 0) & ~inside
        anchored = inside[:5].any() and inside[-5:].any()
        if anchored and inside.mean() > 0.35 and leaving.mean() <= _MAX_LEAVING:
            found.append(source)
            if len(found) == count:
                break
    return found
