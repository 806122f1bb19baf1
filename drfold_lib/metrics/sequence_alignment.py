"""Aligning two resolved sequences of what should be one RNA."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int
from numba import njit

from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import UNKNOWN, encode

MATCH, _MISMATCH, _WITH_UNKNOWN = 2.0, -3.0, 0.5
#: The cost of opening a gap and of each residue in it. Unresolved residues leave a break or an
#: end, so a gap there is nearly free, and that places it within a run of one letter.
_WITHIN_CHAIN, _AT_BREAK, _AT_JUMP = (6.0, 0.5), (1.0, 0.002), (0.5, 0.001)
#: A model with more than this share of its links broken is just distorted.
_MAX_BROKEN = 0.25


@dataclass(frozen=True, eq=False)
class AlignedResidues:
    """Aligned residues, as indices into each side."""

    first: Int[np.ndarray, " pair"]
    second: Int[np.ndarray, " pair"]
    score: float
    #: The share of pairs whose letters do not conflict.
    identity: float


def align(first: Structure, second: Structure) -> AlignedResidues:
    """The best alignment with free end gaps (Gotoh 1982)."""
    letters, others = encode(first.sequence), encode(second.sequence)
    if first.sequence == second.sequence:
        return AlignedResidues(
            np.arange(len(first)), np.arange(len(first)), MATCH * len(first), 1.0
        )
    partners, score = _gotoh(letters, others, _gap_costs(first), _gap_costs(second))
    rows = np.flatnonzero(partners >= 0)
    ours, theirs = letters[rows], others[partners[rows]]
    agree = (ours == theirs) | (ours == UNKNOWN) | (theirs == UNKNOWN)
    return AlignedResidues(rows, partners[rows], score, agree.sum() / max(len(rows), 1))


def variant_residues(
    variant: Structure, reference: Structure
) -> tuple[Int[np.ndarray, " pair"], Int[np.ndarray, " pair"]]:
    """The residues that correspond, as indices into each side.

    Chains of equal lengths correspond position by position, however many letters differ. Others
    are aligned by sequence.
    """
    if list(map(len, variant.chains)) == list(map(len, reference.chains)):
        return np.arange(len(variant)), np.arange(len(reference))
    aligned = align(variant, reference)
    return aligned.first, aligned.second


def _gap_costs(structure: Structure) -> Float[np.ndarray, "res+1 2"]:
    """For a gap before each residue, and after the last."""
    broken: Bool[np.ndarray, " res-1"] = ~structure.linked
    jump = (np.diff(structure.numbers) > 1) & broken
    costs = np.tile(_WITHIN_CHAIN, (len(broken), 1))
    if broken.sum() <= _MAX_BROKEN * len(broken):
        costs[broken] = _AT_BREAK
    costs[jump | (np.diff(structure.chain_index) > 0)] = _AT_JUMP
    return np.pad(costs, ((1, 1), (0, 0)))


@njit(cache=True)
def _gotoh(
    first: Int[np.ndarray, " row"],
    second: Int[np.ndarray, " column"],
    first_gaps: Float[np.ndarray, "row+1 2"],
    second_gaps: Float[np.ndarray, "column+1 2"],
) -> tuple[Int[np.ndarray, " row"], float]:
    """Each row's column or -1, and the score. States: 0 pairs, 1 skips a row, 2 skips a column."""
    rows, columns = len(first), len(second)
    came_from = np.zeros((rows + 1, columns + 1, 3), np.int8)
    above, here = np.full((columns + 1, 3), -np.inf), np.full((columns + 1, 3), -np.inf)
    for row in range(rows + 1):
        above, here = here, above
        for column in range(columns + 1):
            here[column, 0] = 0.0 if row == column == 0 else -np.inf
            here[column, 1] = here[column, 2] = -np.inf
            gain = 0.0
            if row and column:
                gain = MATCH if first[row - 1] == second[column - 1] else _MISMATCH
                if first[row - 1] == UNKNOWN or second[column - 1] == UNKNOWN:
                    gain = _WITH_UNKNOWN
            for old in range(3):
                down = second_gaps[column, 1] + (old != 1) * second_gaps[column, 0]
                across = first_gaps[row, 1] + (old != 2) * first_gaps[row, 0]
                options = (
                    above[column - 1, old] + gain if row and column else -np.inf,
                    above[column, old] - down,
                    here[column - 1, old] - across if column else -np.inf,
                )
                for new in range(3):
                    if options[new] >= here[column, new]:
                        here[column, new], came_from[row, column, new] = options[new], old
    partners = np.full(rows, -1)
    row, column = rows, columns
    score = max(here[columns, 0], here[columns, 1], here[columns, 2])
    state = 2 if here[columns, 2] == score else 1 if here[columns, 1] == score else 0
    while row and column:
        if state == 0:
            partners[row - 1] = column - 1
        state, row, column = (
            came_from[row, column, state],
            row - (state != 2),
            column - (state != 1),
        )
    return partners, score
