"""From the networks' predictions, and whatever else is known, to ranked coarse models."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, repeat

import numpy as np
from jaxtyping import Float
from scipy.ndimage import gaussian_filter1d

from drfold_lib.folding.agreement import agreed_fold
from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.folding.confidence import expected_pair_f1, predicted_lddt, verdict
from drfold_lib.folding.distance_restraints import share_missed
from drfold_lib.folding.guides import (
    Guide,
    fill_gaps,
    gather_guides,
    guide_trust,
    template_weights,
    tm_scores,
)
from drfold_lib.folding.hypotheses import rival_contact, rival_pairings
from drfold_lib.folding.knowledge import Knowledge
from drfold_lib.folding.problem import CONSENSUS, Fold, Problem, fold_ensemble
from drfold_lib.folding.ranking import describe, predicted_tm
from drfold_lib.folding.restraints import EnergyTerms
from drfold_lib.folding.settings import FoldSettings
from drfold_lib.folding.similarity import is_distinct, quick_tm
from drfold_lib.folding.sources import model_restraints
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction
from drfold_lib.parallel import side_by_side

#: A model that misses all of the user's distances loses this share of its confidence.
_MISSED = 0.5
#: A later model stays below the first by this share of its confidence, if they are wholly unlike.
_LATER = 0.1
#: A template shaped a model if they agree in at least this share of the template's residues.
_FOLLOWED = 0.4
#: The guides' weight in their common fold, against that of one guide in its own.
_TOGETHER = 0.7
_RIVAL_STEMS = 2
#: A shaken start is bent by this share of its size, over this many residues.
_BEND, _BEND_LENGTH = 0.4, 4
#: Each is held more firmly than the last, since sure predictions pull a weak one back to the first.
_HOLDS = (0.02, 0.04, 0.08, 0.16, 0.3)


def fold(
    chains: tuple[str, ...],
    frames: list[FramePrediction],
    geometries: list[GeometryPrediction],
    settings: FoldSettings,
    models: int,
    seed: int,
    knowledge: Knowledge,
    processes: int = 1,
) -> list[CoarseModel]:
    """`models` folds that differ, best first. The first does not depend on how many are made."""
    problem = Problem(chains, frames, geometries, knowledge, settings, seed)
    own = fold_ensemble(problem, frames, processes)
    guides = gather_guides(knowledge, own.frames.beads)
    templates = [guide for guide in guides if guide.is_template]
    external = [guide for guide in guides if not guide.is_template]
    bodies = (body.as_hit() for body in knowledge.bodies)
    evidence = [*(Guide(hit.name, hit.beads, hit.score, True) for hit in bodies), *templates]

    def judge(each: Fold, first: CoarseModel | None = None) -> CoarseModel:
        """External models have no say: to resemble one of unknown worth proves nothing."""
        beads = each.frames.beads
        alike = tm_scores(beads, evidence)
        confidence = predicted_tm(describe(problem, each, own, evidence, alike))
        confidence *= 1 - _MISSED * share_missed(
            knowledge.restraints, problem.sequence, each.frames
        )
        if first is not None:
            ceiling = first.confidence * (1 - _LATER * (1 - quick_tm(beads, first.beads)))
            confidence = min(confidence, ceiling)
        pair_f1 = expected_pair_f1(each.partners, problem.geometry, problem.known)
        followed = (
            guide.name
            for guide, score in zip(evidence, alike, strict=True)
            if score > _FOLLOWED * guide.placed.mean()
        )
        return CoarseModel(
            beads,
            each.partners,
            problem.energy(each),
            confidence,
            predicted_lddt(beads, problem.geometry),
            each.origin,
            ",".join(dict.fromkeys(followed)),
            verdict(confidence, pair_f1, float(problem.error.mean())),
        )

    folds = {judge(each): each for each in (own, *follow_templates(problem, own, templates))}
    ranked = _by_confidence(folds)
    if external:
        agreed = judge(agreed_fold(problem, folds[ranked[0]], ranked[0].confidence, external))
        rivals = (*folds.values(), *follow_guides(problem, own, external[: models - 1]))
        ranked = [agreed, *_by_confidence(judge(each, agreed) for each in rivals)]
    chosen = ranked[:1]
    for model in ranked[1:]:
        if len(chosen) < models and is_distinct(model.beads, (m.beads for m in chosen)):
            chosen.append(model)
    others = enumerate(alternatives(problem, own, processes))
    while len(chosen) < models:
        tried, other = next(others)
        if tried >= 2 * models or is_distinct(other.frames.beads, (m.beads for m in chosen)):
            chosen.append(judge(other, chosen[0]))
    return _by_confidence(chosen)


def _by_confidence(models: Iterable[CoarseModel]) -> list[CoarseModel]:
    return sorted(models, key=lambda model: -model.confidence)


def follow_guides(problem: Problem, own: Fold, guides: list[Guide]) -> Iterator[Fold]:
    """A fold for each of `guides`, which starts from it and is held towards it."""
    for guide in guides:
        start = fill_gaps(guide.beads, own.frames.beads, problem.error)
        held = model_restraints(start, guide_trust(guide), problem.rng)
        yield problem.solve(guide.name, start, held)


def follow_templates(problem: Problem, own: Fold, templates: list[Guide]) -> Iterator[Fold]:
    """A fold for each of the best templates, and one for all together."""
    yield from follow_guides(problem, own, templates[: problem.settings.templates])
    starts = [fill_gaps(guide.beads, own.frames.beads, problem.error) for guide in templates]
    together = EnergyTerms()
    for guide, start, share in zip(templates, starts, template_weights(templates), strict=True):
        together += model_restraints(start, _TOGETHER * share * guide_trust(guide), problem.rng)
    if templates:
        yield problem.solve(CONSENSUS, starts[0], together)


def alternatives(problem: Problem, own: Fold, processes: int = 1) -> Iterator[Fold]:
    """Folds with a stem or a contact that the networks find plausible; then from shaken starts."""
    return side_by_side(_alternatives_to_solve(problem, own), processes)


def _alternatives_to_solve(problem: Problem, own: Fold) -> Iterator[Callable[[], Fold]]:
    beads = own.frames.beads
    pairings = rival_pairings(problem.geometry, problem.letters, own.partners, problem.known)
    for partners in pairings[:_RIVAL_STEMS]:
        yield partial(problem.solve, "other_stem", beads, partners=partners)
    if (contact := rival_contact(problem.geometry, beads)) is not None:
        yield partial(problem.solve, "other_contact", beads, guesses=[contact])
    for hold in chain(_HOLDS, repeat(_HOLDS[-1])):
        start = _shake(beads, problem.rng)
        held = model_restraints(start, np.full_like(problem.error, hold), problem.rng)
        yield partial(problem.solve, "shaken", start, held)


def _shake(
    beads: Float[np.ndarray, "res 3 3"], rng: np.random.Generator
) -> Float[np.ndarray, "res 3 3"]:
    drift = gaussian_filter1d(rng.normal(size=(len(beads), 1, 3)), _BEND_LENGTH, axis=0)
    return beads + drift * _BEND * beads.std((0, 1)).mean() / drift.std()
