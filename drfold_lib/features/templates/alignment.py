"""Aligning a target to one template so that the template's pairs fall on pairs.

Scoring both ends of a pair at once is NP-hard with pseudoknots. Here each round sums over all
alignments, and the next round scores one end of a pair by where the other end probably lies.
"""

from typing import NamedTuple

import numba
import numpy as np
from jaxtyping import Float, Int

from drfold_lib.features.templates.contexts import UNRESOLVED
from drfold_lib.features.templates.library import Library
from drfold_lib.features.templates.prefilter import Window
from drfold_lib.features.templates.scoring import Query, Scoring

_ROUNDS = 4
#: A match less probable than this says nothing about the other end of its pair.
_MIN_INFORMATIVE = 0.02
#: A match less probable than this is left out of the alignment.
_MIN_KEPT = 0.02
#: Sums of odds are scaled down when they pass this, which keeps their products finite.
_HUGE = 1e100


class Threading(NamedTuple):
    """The target laid along one template."""

    template: int
    #: The template's residue for each of the target's, or -1.
    mapping: Int[np.ndarray, " res"]
    #: The posterior probability of each of those matches.
    certainty: Float[np.ndarray, " res"]
    #: The logarithm of the summed odds of all alignments.
    log_odds: float


def thread(query: Query, library: Library, window: Window) -> Threading:
    """Align the target to a window of a template."""
    first = library.starts[window.template]
    residues = slice(first + window.start, first + window.stop)
    contexts = library.contexts[residues]
    posterior, log_odds = _posterior(
        np.exp(query.profile),
        query.pair_odds,
        query.chain,
        contexts,
        library.letters[residues],
        library.chain[residues],
        library.partners[residues],
        window.start,
        query.scoring,
    )
    posterior[contexts == UNRESOLVED] = 0
    mapping, certainty = np.full(len(query), -1), np.zeros(len(query))
    _decode(posterior, window.start, mapping, certainty)
    return Threading(window.template, mapping, certainty, log_odds)


@numba.njit(cache=True, fastmath=True)
def _posterior(
    profile: Float[np.ndarray, "context letter res"],
    pair_odds: Float[np.ndarray, "res res"],
    target_chain: np.ndarray,
    contexts: np.ndarray,
    letters: np.ndarray,
    chain: np.ndarray,
    partners: np.ndarray,
    offset: int,
    scoring: Scoring,
) -> tuple[Float[np.ndarray, "row res"], float]:
    """The probability of each match, and the log odds of all alignments."""
    rows, length = len(letters), len(target_chain)
    row_edge, row_end = np.empty(rows), np.empty(rows)
    for j in range(rows):
        row_edge[j] = np.exp(scoring.pair_edge if partners[j] >= 0 else scoring.loop_edge)
    column_edge, column_end = np.ones(length), np.empty(length)
    _mark_ends(chain, row_edge, row_end, scoring.inside_template, scoring.loop_edge)
    _mark_ends(target_chain, column_edge, column_end, scoring.inside_target, scoring.loop_edge)
    weights = (row_edge, row_end, column_edge, column_end)
    mirrored = (
        _reverse(row_edge),
        _reverse(row_end),
        _reverse(column_edge),
        _reverse(column_end),
    )
    odds, mirror = np.empty((rows, length)), np.empty((rows, length))
    posterior, after = np.zeros((rows, length)), np.empty((rows, length))
    log_odds = 0.0
    for _ in range(_ROUNDS):
        for j in range(rows):
            row, single, partner = odds[j], profile[contexts[j], letters[j]], partners[j] - offset
            row[:] = 1
            if 0 <= partner < rows:
                for other in range(length):
                    chance = posterior[partner, other]
                    if chance > _MIN_INFORMATIVE:
                        for i in range(length):
                            row[i] += chance * (pair_odds[other, i] - 1)
            for i in range(length):
                row[i] *= single[i]
            for i in range(length):
                mirror[rows - 1 - j, i] = row[length - 1 - i]
        scale, log_odds = _sum_paths(odds, weights, scoring, posterior)
        scale_after, _ = _sum_paths(mirror, mirrored, scoring, after)
        for j in range(rows):
            factor = np.exp(scale[j] + scale_after[rows - 1 - j] - log_odds)
            for i in range(length):
                posterior[j, i] *= after[rows - 1 - j, length - 1 - i] * odds[j, i] * factor
    return posterior, log_odds


@numba.njit(cache=True)
def _reverse(values: np.ndarray) -> np.ndarray:
    return values[::-1].copy()


@numba.njit(cache=True)
def _mark_ends(
    chain: np.ndarray, edge: np.ndarray, end: np.ndarray, inside: float, loop_edge: float
) -> None:
    """Make it free to start or stop at the end of a chain, and cheap to open a gap between two."""
    end[:] = np.exp(inside)
    end[0] = end[-1] = 1
    for k in range(1, len(chain)):
        if chain[k] != chain[k - 1]:
            for side in (k - 1, k):
                end[side] = 1
                edge[side] *= np.exp(-loop_edge / 2)


@numba.njit(inline="always")
def _sum_paths(
    odds: Float[np.ndarray, "row res"],
    weights: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    scoring: Scoring,
    before: Float[np.ndarray, "row res"],
) -> tuple[Float[np.ndarray, " row"], float]:
    """The forward algorithm. The model is symmetric, so mirrored input gives the backward one.

    Fills `before` with the odds of all that can precede each match. Returns the logarithm of each
    row's scale, and of the total.
    """
    row_edge, row_end, column_edge, column_end = weights
    rows, length = odds.shape
    skip_row, skip_column = np.exp(scoring.skip_template), np.exp(scoring.skip_target)
    # Entry i + 1 is for paths that have used the target up to residue i.
    matched, gapped = np.zeros(length + 1), np.zeros(length + 1)
    skipping, leaving = np.zeros(length + 1), np.zeros(length + 1)
    scales = np.empty(rows)
    scale, unit, total = 0.0, 1.0, 0.0
    for j in range(rows):
        scales[j] = scale
        edge, start, ending = row_edge[j], unit * row_end[j], 0.0
        for i in range(length):
            before[j, i] = matched[i] + gapped[i] * edge * column_edge[i] + start * column_end[i]
        for i in range(length):
            here = before[j, i] * odds[j, i]
            matched[i + 1] = here
            ending += here * column_end[i]
            skipping[i + 1] = (skipping[i + 1] + leaving[i + 1]) * skip_row
            leaving[i + 1] = here * edge * column_edge[i]
        inserting = 0.0
        for i in range(length):
            inserting = inserting * skip_column + (leaving[i] + skipping[i]) * skip_column
            gapped[i + 1] = inserting + skipping[i + 1]
        total += ending * row_end[j]
        if total > _HUGE:
            for sums in (matched, gapped, skipping, leaving):
                sums /= _HUGE
            scale, unit, total = scale + np.log(_HUGE), unit / _HUGE, total / _HUGE
    return scales, scale + np.log(total)


@numba.njit(cache=True, fastmath=True)
def _decode(
    posterior: Float[np.ndarray, "row res"], offset: int, mapping: np.ndarray, certainty: np.ndarray
) -> None:
    """Fill in the alignment that has the most right matches in expectation."""
    rows, length = posterior.shape
    best = np.zeros((rows + 1, length + 1))
    for j in range(rows):
        running = 0.0
        for i in range(length):
            running = max(running, max(best[j, i + 1], best[j, i] + posterior[j, i] - _MIN_KEPT))
            best[j + 1, i + 1] = running
    j, i = rows, length
    while j > 0 and i > 0:
        if best[j, i] == best[j - 1, i]:
            j -= 1
        elif best[j, i] == best[j, i - 1]:
            i -= 1
        else:
            j, i = j - 1, i - 1
            mapping[i], certainty[i] = offset + j, posterior[j, i]
