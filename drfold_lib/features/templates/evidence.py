"""Numbers that tell a right alignment from a chance one."""

import numba
import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.features.templates.alignment import Threading
from drfold_lib.features.templates.contexts import HAIRPIN, KNOT
from drfold_lib.features.templates.library import Library
from drfold_lib.features.templates.scoring import Query
from drfold_lib.structure.frames import C4
from drfold_lib.structure.nucleotides import CAN_PAIR

#: Two copies are compared by the distances within this many pairs of the target's residues.
_PROBES = 192
#: C4' to the next C4' in Å. Ends of a gap further apart than its residues reach are strained.
_STEP = 6.0
#: Neighbours in a template that are further apart than this belong to different strands.
_BROKEN = 8.0


def copied_sugars(library: Library, alignments: list[Threading]) -> Float[np.ndarray, "hit res 3"]:
    """Each template's C4' atoms at the target's positions, in Å; NaN where unaligned."""
    rows = _library_rows(library, alignments)
    return np.where(rows[..., None] >= 0, library.beads[rows, C4], np.nan).astype(float)


def identical_residues(
    query: Query, library: Library, alignments: list[Threading]
) -> Bool[np.ndarray, "hit res"]:
    """Where each template has the target's own letter."""
    rows = _library_rows(library, alignments)
    return (rows >= 0) & (library.letters[rows] == query.letters)


def agreement(sugars: Float[np.ndarray, "hit res 3"]) -> Float[np.ndarray, "hit hit"]:
    """How much of the target two copies place alike, from 0 to 1; on the diagonal, at all."""
    length = sugars.shape[1]
    # A Fibonacci lattice spreads the probes evenly over the square of residue pairs.
    steps = (np.arange(_PROBES) + 0.5) * np.array([[1 / _PROBES], [(np.sqrt(5) - 1) / 2]])
    first, second = (steps % 1 * length).astype(int)
    distances = np.linalg.norm(sugars[:, first] - sugars[:, second], axis=-1)
    placed = np.isfinite(distances)
    tolerance = 0.35 * np.sqrt(length)
    return _compare(np.where(placed, distances / tolerance, 0), placed.astype(float))


def describe(
    query: Query,
    library: Library,
    alignments: list[Threading],
    sugars: Float[np.ndarray, "hit res 3"],
    alike: Float[np.ndarray, "hit hit"],
) -> Float[np.ndarray, "hit feature"]:
    """Each alignment by itself, beside its rivals, and the target that they share."""
    length = len(query)
    rows = _library_rows(library, alignments)
    aligned = rows >= 0
    count = np.maximum(aligned.sum(1), 1)
    sizes = np.diff(library.starts)[[each.template for each in alignments]]
    partners = np.where(aligned, library.partners[rows], -1)
    loop = aligned & (partners < 0)
    same = identical_residues(query, library, alignments)
    hairpin = aligned & (library.contexts[rows] == HAIRPIN)
    steps = same[:, 1:] & same[:, :-1] & (np.diff(rows) == 1)
    words = steps[:, 2:] & steps[:, 1:-1] & steps[:, :-2]
    mappings = np.array([each.mapping for each in alignments])
    log_odds = np.array([each.log_odds for each in alignments])
    strength = log_odds / np.sqrt(length)
    centred = sugars - np.nansum(sugars, axis=1, keepdims=True) / count[:, None, None]
    radius = np.sqrt(np.nansum(centred**2, axis=(1, 2)) / count)
    votes = np.exp(3 * (strength - strength.max())) * (1 - np.eye(len(alignments)))
    per_hit = [
        count / length,
        count / sizes,
        np.log(sizes / length),
        log_odds / length,
        np.arcsinh(strength),
        np.tanh(strength - strength.max()),
        same.sum(1) / count,
        (same & loop).sum(1) / (loop.sum(1) + 2),
        (same & hairpin).sum(1) / (hairpin.sum(1) + 1),
        words.sum(1) / length,
        same.sum(1) / length,
        loop.sum(1) / count,
        (aligned & (library.contexts[rows] == KNOT)).sum(1) / count,
        np.array([each.certainty.sum() for each in alignments]) / count,
        radius / count**0.4,
        *_pair_evidence(mappings, partners, query.letters, query.pairing).T,
        *_gap_evidence(mappings, sugars, query.chain).T,
        (votes * alike).sum(1) / (votes.sum(1) + 0.1),
        (alike.sum(1) - alike.diagonal()) / len(alike),
    ]
    per_target = [
        np.log(length),
        query.pairing.sum() / length,
        (query.pairing**2).sum() / (query.pairing.sum() + 1),
        float(query.chain[-1] > 0),
    ]
    return np.stack(np.broadcast_arrays(*per_hit, *per_target), axis=-1)


def _library_rows(library: Library, alignments: list[Threading]) -> Int[np.ndarray, "hit res"]:
    mappings = np.array([each.mapping for each in alignments])
    starts = library.starts[[each.template for each in alignments]]
    return np.where(mappings < 0, -1, mappings + starts[:, None])


@numba.njit(cache=True, fastmath=True)
def _compare(
    distances: Float[np.ndarray, "hit probe"], placed: Float[np.ndarray, "hit probe"]
) -> Float[np.ndarray, "hit hit"]:
    count, probes = distances.shape
    alike = np.empty((count, count))
    for a in range(count):
        for b in range(a + 1):
            total = 0.0
            for k in range(probes):
                total += (
                    placed[a, k] * placed[b, k] / (1 + (distances[a, k] - distances[b, k]) ** 2)
                )
            alike[a, b] = alike[b, a] = total / probes
    return alike


@numba.njit(cache=True)
def _pair_evidence(
    mappings: Int[np.ndarray, "hit res"],
    partners: Int[np.ndarray, "hit res"],
    letters: Int[np.ndarray, " res"],
    pairing: Float[np.ndarray, "res res"],
) -> Float[np.ndarray, "hit 4"]:
    """Of the copied pairs: the shares that are mispaired, predicted and cut in half. Then the
    share of predicted pairs that are copied."""
    evidence = np.empty((len(mappings), 4))
    expected = pairing.sum()
    for hit, mapping in enumerate(mappings):
        position = np.full(max(mapping.max(), partners[hit].max()) + 2, -1)
        for i, j in enumerate(mapping):
            position[j] = i
        whole = halved = mispaired = predicted = 0.0
        for i, partner in enumerate(partners[hit]):
            if partner >= 0 and position[partner] < 0:
                halved += 1
            elif partner >= 0:
                whole += 1
                mispaired += not CAN_PAIR[letters[i], letters[position[partner]]]
                predicted += pairing[i, position[partner]]
        evidence[hit, 0], evidence[hit, 1] = mispaired / (whole + 2), predicted / (whole + 2)
        evidence[hit, 2], evidence[hit, 3] = (
            halved / (whole + halved + 2),
            predicted / (expected + 1),
        )
    return evidence


@numba.njit(cache=True)
def _gap_evidence(
    mappings: Int[np.ndarray, "hit res"],
    sugars: Float[np.ndarray, "hit res 3"],
    chain: Int[np.ndarray, " res"],
) -> Float[np.ndarray, "hit 3"]:
    """For every ten residues: gaps, the logarithm of their lengths, and their strain."""
    evidence = np.zeros((len(mappings), 3))
    for hit, mapping in enumerate(mappings):
        aligned = np.flatnonzero(mapping >= 0)
        for k in range(1, len(aligned)):
            last, i = aligned[k - 1], aligned[k]
            skipped = i - last + mapping[i] - mapping[last] - 2
            square = 0.0
            for axis in range(3):
                square += (sugars[hit, i, axis] - sugars[hit, last, axis]) ** 2
            if chain[i] == chain[last] and (skipped or square > _BROKEN**2):
                evidence[hit, 0] += 1
                evidence[hit, 1] += np.log(max(skipped, 1))
                evidence[hit, 2] += np.log(max(np.sqrt(square) / (_STEP * (i - last)), 1))
    return evidence * 10 / len(chain)
