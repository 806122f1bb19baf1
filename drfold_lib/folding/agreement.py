"""The shape that most of several predictors' models agree on. Ours is one vote among them."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.folding.guides import Beads, Guide, fill_gaps
from drfold_lib.folding.problem import AGREED, Fold, Problem
from drfold_lib.folding.sources import model_restraints
from drfold_lib.metrics.tm import distance_scale
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.model import Structure
from drfold_lib.structure.pairs import canonical_partners, pair_deviations, partners_after

#: Our fold has a vote for each so much confidence, and at least this share of one. So a single
#: external model is followed where it differs from ours, unless we are sure.
_CONFIDENCE_A_VOTE, _LEAST_VOTE = 0.45, 0.8
#: The vote of a residue that a model lacks, and that was filled in from ours.
_FILLED_VOTE = 1e-3
#: Residues agree within the TM-score's d0 and this many Å. More would blur rival folds.
_EXTRA_REACH = 1.0
_STARTS, _FITTING_ROUNDS, _MOVING_ROUNDS = 8, 3, 9
#: The weight of each FAPE term towards the agreed shape, and the distance in Å at which it halves.
_TRUST, _HALF_TRUST = 2.0, 20.0
#: A pair that any model has is kept if the agreed shape is within this many spreads of one.
_MAX_PAIR_DEVIATION = 3.5


def agreed_fold(problem: Problem, own: Fold, confidence: float, models: Sequence[Guide]) -> Fold:
    """`models` are the external ones, most promising first. The user's pairs and distances hold."""
    shapes = [
        own.frames.beads,
        *(fill_gaps(m.beads, own.frames.beads, problem.error) for m in models),
    ]
    votes = [np.full(len(own.partners), max(confidence / _CONFIDENCE_A_VOTE, _LEAST_VOTE))]
    votes += [np.where(model.placed, 1.0, _FILLED_VOTE) for model in models]
    beads = commonest_shape(np.array(shapes), np.array(votes))
    centres = beads.mean(1)
    trust = _TRUST / (1 + np.linalg.norm(centres[:, None] - centres, axis=-1) / _HALF_TRUST)
    pairings = [canonical_partners(Structure.from_beads(problem.chains, m.beads)) for m in models]
    placed = np.array([model.placed for model in models], dtype=np.float32)
    # The networks still place what no model has together, such as two chains.
    unseen = placed.T @ placed == 0
    partners = _fitting_pairs(beads, [own.partners, *pairings], problem.known, unseen)
    held = model_restraints(beads, trust * ~unseen, problem.rng) + problem.geometry_restraints(
        unseen
    )
    return problem.solve(AGREED, beads, held, partners, predicted=False)


def commonest_shape(
    shapes: Float[np.ndarray, "model res 3 3"], votes: Float[np.ndarray, "model res"]
) -> Beads:
    """The beads with the highest summed TM-score to the models, by mean shift from a few."""
    reach = distance_scale(shapes.shape[1]) + _EXTRA_REACH
    peaks = (_climb(start, shapes, votes, reach) for start in shapes[:_STARTS])
    return max(peaks, key=lambda peak: peak[0])[1]


def _climb(
    beads: Beads, shapes: np.ndarray, votes: np.ndarray, reach: float
) -> tuple[float, Beads]:
    """Lay each model on `beads` by the residues that agree, and move to their mean, in turn."""
    weight, points = votes, shapes.reshape(len(shapes), -1, 3)
    for step in range(_FITTING_ROUNDS + _MOVING_ROUNDS):
        fits = zip(points, np.repeat(weight, 3, axis=1), strict=True)
        target = beads.reshape(-1, 3)
        laid = np.array([Frames.fit_weighted(p, target, w[None]).apply(p) for p, w in fits])
        laid = laid.reshape(shapes.shape)
        nearness = 1 / (1 + ((laid - beads) ** 2).sum(-1).mean(-1) / reach**2)
        weight = votes * nearness**2
        if step >= _FITTING_ROUNDS:
            beads = np.einsum("mr,mrbx->rbx", weight / weight.sum(0), laid)
    return float((votes * nearness).sum()), beads


def _fitting_pairs(
    beads: Beads,
    pairings: list[Int[np.ndarray, " res"]],
    known: Int[np.ndarray, " res"],
    unseen: Bool[np.ndarray, "res res"],
) -> Int[np.ndarray, " res"]:
    """The `known` pairs; those of `pairings` that fit `beads` best; and those that are `unseen`."""
    i, j = np.tile(np.arange(len(beads)), len(pairings)), np.concatenate(pairings)
    deviation = np.where(j < 0, np.inf, pair_deviations(beads, i, j))
    kept = (deviation < _MAX_PAIR_DEVIATION) | (unseen[i, j] & (j >= 0))
    order = np.flatnonzero(kept)[np.argsort(deviation[kept], kind="stable")]
    return partners_after(known, i[order], j[order])
