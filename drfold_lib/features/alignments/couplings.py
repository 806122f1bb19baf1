"""Direct coupling analysis by symmetric pseudo-likelihood (Ekeberg et al. 2013).

The objective and the score are PLMC's, with the penalties that RNAcmap gives it. All conditionals
are one matrix product. Centring the columns, which only renames the fields, and scaling by the
Hessian's diagonal let conjugate gradients finish in a few steps.
"""

import numpy as np
from jaxtyping import Float, UInt8

from drfold_lib.features.alignments.alignment import STATES, one_hot

COUPLING_PENALTY, FIELD_PENALTY = 20.0, 0.01
_MAX_STEPS, _MAX_HALVINGS = 30, 8
#: Stop when the scaled gradient's squared length has fallen to this share of its first.
_TOLERANCE = 1e-4
#: Memory is about 600 bytes a pair of columns. Beyond this, the most conserved are left out.
MAX_COLUMNS = 800

Scores = Float[np.ndarray, "res res"]
States = Float[np.ndarray, "row state res"]


def coupling_scores(
    rows: UInt8[np.ndarray, "row res"], weights: Float[np.ndarray, " row"]
) -> Scores:
    """The Frobenius norm of each pair's couplings, less the average product (Dunn et al. 2008)."""
    length = rows.shape[1]
    commonest = np.max([weights @ (rows == state) for state in range(STATES)], axis=0)
    varied = np.flatnonzero((rows != rows[0]).any(0))
    kept = np.sort(varied[np.argsort(commonest[varied], kind="stable")[:MAX_COLUMNS]])
    norms = np.zeros((length, length), dtype=np.float32)
    if len(kept) < 2:
        return norms
    couplings = fit_couplings(one_hot(rows[:, kept]), weights.astype(np.float32))
    norms[np.ix_(kept, kept)] = np.sqrt(np.einsum("aibj,aibj->ij", couplings, couplings))
    means = norms.sum(1) / (length - 1)
    norms -= np.outer(means, means) / max(means.mean(), 1e-12)
    np.fill_diagonal(norms, 0)
    return norms


def fit_couplings(
    observed: States, weights: Float[np.ndarray, " row"]
) -> Float[np.ndarray, "state res state res"]:
    """The Potts couplings, by Polak-Ribière steps whose length is Newton's along the line."""
    count, _, length = observed.shape
    neff, own = weights.sum(), np.arange(length)
    share = np.tensordot(weights, observed, 1) / neff
    centred = (observed - share).reshape(count, -1)
    fields = np.log(share + 0.1 / neff)
    fields -= fields.mean(0)
    variance = share * (1 - share)
    field_scale = 1 / (neff * variance + 1)
    scale = 0.5 / (np.outer(neff * variance, variance) + COUPLING_PENALTY)
    scale.reshape(STATES, length, STATES, length)[:, own, :, own] = 0
    couplings, move, field_move = np.zeros_like(scale), np.zeros_like(scale), np.zeros_like(fields)
    logits = np.broadcast_to(fields, observed.shape)
    probability, loss = _conditionals(logits, observed, weights)
    scaled, field_scaled = np.zeros_like(scale), np.zeros_like(fields)
    first = size = np.inf
    for step in range(_MAX_STEPS):
        residual = (probability - observed) * weights[:, None, None]
        gradient = centred.T @ residual.reshape(count, -1)
        gradient += COUPLING_PENALTY * couplings
        gradient = gradient + gradient.T
        field_gradient = residual.sum(0) + 2 * FIELD_PENALTY * fields
        overlap = _dot(gradient, scaled, field_gradient, field_scaled)
        np.multiply(gradient, scale, out=scaled)
        field_scaled = field_gradient * field_scale
        last, size = size, _dot(gradient, scaled, field_gradient, field_scaled)
        first = first if step else size
        if size <= _TOLERANCE * first:
            break
        memory = max((size - overlap) / last, 0.0)
        move *= memory
        move -= scaled
        field_move = memory * field_move - field_scaled
        change = (centred @ move).reshape(observed.shape) + field_move
        weighted = probability * change
        spread = np.einsum("nsi,nsi->n", weighted, change) - np.square(weighted.sum(1)).sum(1)
        bend = _penalty(move, move, field_move, field_move)
        pull = _penalty(couplings, move, fields, field_move)
        slope = _dot(gradient, move, field_gradient, field_move)
        rate = -slope / (float(weights @ spread) + 2 * bend)
        for _ in range(_MAX_HALVINGS):
            trial = logits + rate * change
            probability, trial_loss = _conditionals(trial, observed, weights)
            if trial_loss + rate * (2 * pull + rate * bend) <= loss:
                break
            rate /= 2
        else:
            break
        logits, loss = trial, trial_loss
        couplings += rate * move
        fields += rate * field_move
    return couplings.reshape(STATES, length, STATES, length)


def _conditionals(
    logits: States, observed: States, weights: Float[np.ndarray, " row"]
) -> tuple[States, float]:
    """Each site's distribution given the rest of its row, and the negative log-likelihood."""
    shifted = logits - logits.max(1, keepdims=True)
    probability = np.exp(shifted)
    total = probability.sum(1, keepdims=True)
    probability /= total
    losses = np.log(total).sum((1, 2)) - np.einsum("nsi,nsi->n", shifted, observed)
    return probability, float(weights @ losses.astype(np.float64))


def _dot(a: np.ndarray, b: np.ndarray, field_a: np.ndarray, field_b: np.ndarray) -> float:
    """A symmetric matrix holds each coupling twice."""
    return float(np.vdot(a, b) / 2 + np.vdot(field_a, field_b))


def _penalty(a: np.ndarray, b: np.ndarray, field_a: np.ndarray, field_b: np.ndarray) -> float:
    return _dot(a, b, field_a * (FIELD_PENALTY / COUPLING_PENALTY), field_b) * COUPLING_PENALTY
