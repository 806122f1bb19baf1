"""From the networks' predictions, and whatever else is known, to ranked coarse models."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np
from jaxtyping import Float
from scipy.ndimage import gaussian_filter1d

from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.folding.confidence import predicted_lddt
from drfold_lib.folding.guides import (
    Guide,
    beliefs,
    completed,
    gather_guides,
    guide_trust,
    likenesses,
)
from drfold_lib.folding.hypotheses import rival_contacts, rival_pairings
from drfold_lib.folding.knowledge import Knowledge
from drfold_lib.folding.likeness import likeness
from drfold_lib.folding.problem import Fold, Problem
from drfold_lib.folding.ranking import describe, predicted_tm
from drfold_lib.folding.restraints import Restraints
from drfold_lib.folding.separations import share_missed
from drfold_lib.folding.settings import FoldSettings
from drfold_lib.folding.sources import model_restraints
from drfold_lib.folding.tuning import T
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction

#: A model that misses all of the user's distances loses this share of its confidence.
_MISSED = 0.5
#: A template shaped a model if they agree in at least this share of the template's residues.
_FOLLOWED = 0.4


def fold(
    chains: tuple[str, ...],
    frames: list[FramePrediction],
    geometries: list[GeometryPrediction],
    settings: FoldSettings,
    models: int,
    seed: int,
    knowledge: Knowledge,
) -> list[CoarseModel]:
    """`models` folds that differ, best first. The first does not depend on how many are made."""
    problem = Problem(chains, frames, geometries, knowledge, settings, seed)
    own = fold_ensemble(problem, frames)
    guides = gather_guides(knowledge, own.frames.beads)
    contenders = [own, *follow_guides(problem, own, guides)]

    def judge(each: Fold) -> CoarseModel:
        beads = each.frames.beads
        alike = likenesses(beads, guides)
        confidence = predicted_tm(describe(problem, each, own, guides, alike))
        confidence *= 1 - _MISSED * share_missed(
            knowledge.separations, problem.sequence, each.frames
        )
        followed = (
            guide.name
            for guide, score in zip(guides, alike, strict=True)
            if guide.is_template and score > _FOLLOWED * guide.placed.mean()
        )
        return CoarseModel(
            beads,
            each.partners,
            problem.energy(each),
            confidence,
            predicted_lddt(beads, problem.geometry),
            each.origin,
            ",".join(dict.fromkeys(followed)),
        )

    ranked = sorted(map(judge, contenders), key=lambda model: -model.confidence)
    chosen = _distinct(ranked)[:models]
    others = map(judge, islice(alternatives(problem, own), models - len(chosen)))
    best = chosen[0].confidence
    # An alternative goes against the likeliest reading, so it is never believed more than that.
    chosen += [replace(model, confidence=min(model.confidence, best)) for model in others]
    return sorted(chosen, key=lambda model: -model.confidence)


def fold_ensemble(problem: Problem, frames: list[FramePrediction]) -> Fold:
    """The paper's procedure: minimise from each end-to-end model, and keep the lowest energy."""
    folds = (problem.solve(f"e2e_{k}", member.beads) for k, member in enumerate(frames))
    return min(folds, key=problem.energy)


def follow_guides(problem: Problem, own: Fold, guides: list[Guide]) -> Iterator[Fold]:
    """A fold for each of the best templates and each outside model, and one for them together."""
    templates = [guide for guide in guides if guide.is_template][: problem.settings.templates]
    followed = [guide for guide in guides if guide in templates or not guide.is_template]
    starts = [completed(guide, own.frames.beads, problem.error) for guide in followed]
    together = Restraints()
    for guide, start, share in zip(followed, starts, beliefs(followed), strict=True):
        trust = guide_trust(guide)
        together += model_restraints(start, T["jw"] * share * trust, problem.rng)
        yield problem.solve(guide.name, start, model_restraints(start, trust, problem.rng))
    if len(followed) > 1:
        yield problem.solve("consensus", starts[0], together)


def _distinct(ranked: list[CoarseModel]) -> list[CoarseModel]:
    kept: list[CoarseModel] = []
    for model in ranked:
        if all(likeness(model.beads, other.beads) < T.get("same", 0.8) for other in kept):
            kept.append(model)
    return kept


def alternatives(problem: Problem, own: Fold) -> Iterator[Fold]:
    """Folds with a stem or a contact that the networks find plausible; then from shaken starts."""
    beads = own.frames.beads
    pairings = rival_pairings(problem.geometry, problem.letters, own.partners, problem.known)
    for pairing, contact in zip_longest(
        pairings[: int(T["np"])], islice(rival_contacts(problem.geometry, beads), int(T["nc"]))
    ):
        if pairing is not None:
            yield problem.solve("other_stem", beads, partners=pairing)
        if contact is not None:
            yield problem.solve("other_contact", beads, guesses=[contact])
    while True:
        start = _shake(beads, problem.rng)
        held = model_restraints(start, T["hold"] * np.ones_like(problem.error), problem.rng)
        yield problem.solve("shaken", start, held)


def _shake(
    beads: Float[np.ndarray, "res 3 3"], rng: np.random.Generator
) -> Float[np.ndarray, "res 3 3"]:
    drift = gaussian_filter1d(rng.normal(size=(len(beads), 1, 3)), T["sw"], axis=0)
    return beads + drift * T["shake"] * beads.std((0, 1)).mean() / drift.std()
