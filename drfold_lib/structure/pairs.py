"""Canonical base pairs, read from coordinates even when the bases are missing."""

import numpy as np
import scipy
from jaxtyping import Float, Int

from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import CAN_PAIR, HELD_UNPAIRED, IS_PURINE, encode

#: N-N, C4'-C4' and C4'-N distances in Å across a canonical pair: mean and spread in the wwPDB.
_ACROSS = np.array([8.9, 15.1, 12.05, 12.05])
_SPREAD = np.array([0.25, 0.35, 0.35, 0.35])
_MAX_DEVIATION = 2.0
#: Purine N1 to pyrimidine N3 is 2.9 Å in a Watson-Crick pair and 3.7 Å in a wobble.
_MAX_EDGE = 4.0


def canonical_partners(structure: Structure) -> Int[np.ndarray, " res"]:
    """Each residue's Watson-Crick or wobble partner, or -1."""
    letters = encode(structure.sequence)
    _, sugar, nitrogen = structure.beads.transpose(1, 0, 2)
    placed = np.flatnonzero(np.isfinite(sugar + nitrogen).all(-1))
    i, j = placed[scipy.spatial.KDTree(nitrogen[placed]).query_pairs(10.0, output_type="ndarray").T]
    deviation = pair_deviations(structure.beads, i, j)
    edge = np.where(IS_PURINE[letters, None], structure.atom("N1"), structure.atom("N3"))
    apart = np.linalg.norm(edge[i] - edge[j], axis=-1) > _MAX_EDGE
    possible = CAN_PAIR[letters[i], letters[j]] & (deviation < _MAX_DEVIATION) & ~apart
    possible &= (np.abs(i - j) > 2) | (structure.chain_index[i] != structure.chain_index[j])
    order = np.flatnonzero(possible)[np.argsort(deviation[possible], kind="stable")]
    return greedy_partners(len(structure), i[order], j[order])


def pair_deviations(
    beads: Float[np.ndarray, "res 3 3"], i: Int[np.ndarray, " pair"], j: Int[np.ndarray, " pair"]
) -> Float[np.ndarray, " pair"]:
    """How far each two residues are from the shape of a canonical pair, as an RMS in spreads."""
    _, sugar, nitrogen = beads.transpose(1, 0, 2)
    spans = [nitrogen[i] - nitrogen[j], sugar[i] - sugar[j]]
    spans += [sugar[i] - nitrogen[j], nitrogen[i] - sugar[j]]
    return np.sqrt((((np.linalg.norm(spans, axis=-1).T - _ACROSS) / _SPREAD) ** 2).mean(-1))


def partners_after(
    known: Int[np.ndarray, " res"],
    first: Int[np.ndarray, " pair"],
    second: Int[np.ndarray, " pair"],
) -> Int[np.ndarray, " res"]:
    """The `known` partners, and then the candidate pairs that are still free, in their order."""
    given, free = np.flatnonzero(known >= 0), known != HELD_UNPAIRED
    first, second = np.array([first, second], dtype=int)[:, free[first] & free[second]]
    return greedy_partners(len(known), np.r_[given, first], np.r_[known[given], second])


def greedy_partners(
    length: int, first: Int[np.ndarray, " pair"], second: Int[np.ndarray, " pair"]
) -> Int[np.ndarray, " res"]:
    """Accept candidate pairs in the order given, each residue once. -1 is unpaired."""
    partners = np.full(length, -1)
    for i, j in zip(first, second, strict=True):
        if partners[i] < 0 and partners[j] < 0:
            partners[i], partners[j] = j, i
    return partners


def stems(partners: Int[np.ndarray, " res"]) -> list[Int[np.ndarray, " pair"]]:
    """The 5' residues of each unbroken run of stacked pairs."""
    i = np.flatnonzero(partners > np.arange(len(partners)))
    breaks = np.flatnonzero((np.diff(i) != 1) | (np.diff(partners[i]) != -1)) + 1
    return np.split(i, breaks) if len(i) else []
