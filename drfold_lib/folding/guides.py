"""Templates and other predictors' models, as shapes that a fold can follow."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float

from drfold_lib.folding.knowledge import ExternalModel, Knowledge
from drfold_lib.folding.similarity import COPIED, is_distinct, quick_tm
from drfold_lib.structure.frames import C4, Frames

Beads = Float[np.ndarray, "res 3 3"]

_MIN_PLACED = 4
#: What another predictor's model is expected to score when nothing confirms it, and the share of
#: its similarity to the two nearest other models that it is expected to have to the native.
_UNCONFIRMED, _CONFIRMED = 0.5, 0.5
#: The networks have already read a template, and have not read an external model.
_TEMPLATE_WEIGHT, _MODEL_WEIGHT = 1.9, 7.5
#: Below this length a template counts for more, by the cube of the ratio and up to this factor. A
#: short RNA's fold lies in its loops, which the networks smooth and a template has exactly.
_SHORT, _MAX_SHORT_FACTOR = 70, 16.0
#: The distance in Å at which a pair counts half.
_HALF_TRUST = 10.0
#: A score that is lower by this makes a guide e times less likely to be the best.
_SCORE_NOISE = 0.1


@dataclass(frozen=True, eq=False)
class Guide:
    name: str
    #: NaN where it has no residue.
    beads: Beads
    #: An estimate of its TM-score.
    score: float
    is_template: bool

    @property
    def placed(self) -> Bool[np.ndarray, " res"]:
        return np.isfinite(self.beads).all((1, 2))


def gather_guides(knowledge: Knowledge, own: Beads) -> list[Guide]:
    """The most promising first. `own` is the networks' model, which may confirm external ones."""
    guides = [Guide(hit.name, hit.beads, hit.score, True) for hit in knowledge.hits]
    models: list[ExternalModel] = []
    for model in knowledge.models:
        # A copy is no second opinion.
        if is_distinct(model.beads, [other.beads for other in models], COPIED):
            models.append(model)
    for model in models:
        others = [own, *(other.beads for other in models if other is not model)]
        nearest = np.sort([quick_tm(model.beads, other) for other in others])[-2:]
        score = (1 - _CONFIRMED) * _UNCONFIRMED * np.isfinite(
            model.beads
        ).mean() + _CONFIRMED * nearest.mean()
        guides.append(Guide(model.name, model.beads, float(score), False))
    usable = [guide for guide in guides if guide.placed.sum() >= _MIN_PLACED]
    return sorted(usable, key=lambda guide: -guide.score)


def tm_scores(beads: Beads, guides: list[Guide]) -> Float[np.ndarray, " guide"]:
    return np.array([quick_tm(beads, guide.beads) for guide in guides])


def template_weights(guides: list[Guide]) -> Float[np.ndarray, " guide"]:
    """How likely each is to be the best of them."""
    odds = np.exp([guide.score / _SCORE_NOISE for guide in guides])
    return odds / odds.sum()


def guide_trust(guide: Guide) -> Float[np.ndarray, "res res"]:
    """The weight of each pair's FAPE term. Distant pairs are many, and each is less exact."""
    shortness = np.clip((_SHORT / len(guide.beads)) ** 3, 1, _MAX_SHORT_FACTOR)
    weight = (_TEMPLATE_WEIGHT * shortness if guide.is_template else _MODEL_WEIGHT) * guide.score**2
    return np.nan_to_num(weight / (1 + _sugar_distances(guide) / _HALF_TRUST))


def fill_gaps(guide: Beads, own: Beads, error: Float[np.ndarray, "res res"]) -> Beads:
    """The guide, with its gaps filled from `own`.

    Each missing residue moves with the placed ones that the networks tie it to most surely.
    """
    placed, beads = np.isfinite(guide).all((1, 2)), guide.astype(np.float64)
    weight = (error[~placed][:, placed] + error[placed][:, ~placed].T) ** -6.0
    source, target = own[placed].reshape(-1, 3), beads[placed].reshape(-1, 3)
    motion = Frames.fit_weighted(source, target, np.repeat(weight, 3, axis=1))
    beads[~placed] = motion.apply(own[~placed])
    return beads


def _sugar_distances(guide: Guide) -> Float[np.ndarray, "res res"]:
    sugars = np.where(guide.placed[:, None], guide.beads[:, C4], np.nan)
    return np.linalg.norm(sugars[:, None] - sugars, axis=-1)
