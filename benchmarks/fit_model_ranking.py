"""Fit folding/ranking.json, which predicts a fold's TM-score, on the training set alone.

    python benchmarks/fit_model_ranking.py TRAIN.npz [TARGETS]

Each target is a training chain, drawn by cluster weight. A third are folded with no templates, a
third with those of other entries, and a third with those of at most 80% identity.
"""

import json
import sys
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

from drfold_lib.features.inputs import target_inputs
from drfold_lib.features.templates.search import search
from drfold_lib.folding.fold import alternatives, follow_templates
from drfold_lib.folding.guides import gather_guides, tm_scores
from drfold_lib.folding.knowledge import Knowledge
from drfold_lib.folding.problem import Problem, fold_ensemble
from drfold_lib.folding.ranking import COEFFICIENTS, describe
from drfold_lib.folding.settings import FoldSettings
from drfold_lib.folding.similarity import quick_tm
from drfold_lib.networks.inference import predict
from drfold_lib.networks.predictions import SHIPPED_WEIGHTS
from drfold_lib.structure.nucleotides import decode
from drfold_lib.training.alignments import unit_library
from drfold_lib.training.dataset import Dataset

#: Differences within a target decide the ranking, so they count this many times more.
WITHIN = 3.0


def judged_folds(data: Dataset, count: int) -> list[list[tuple[dict[str, float], float]]]:
    """For each target, each fold's features and true score."""
    library = unit_library(data.units)
    own = [
        example
        for example in data.examples
        if np.array_equal(example.letters, data.units[example.unit].letters)
        and not example.chain.any()
        and np.isfinite(data.units[example.unit].beads).mean() > 0.9
    ]
    rng = np.random.default_rng(0)
    weights = np.array([example.weight * min(len(example.letters), 80) ** 1.5 for example in own])
    targets = []
    for number, index in enumerate(rng.choice(len(own), count, False, weights / weights.sum())):
        example, unit = own[index], data.units[own[index].unit]
        chains, hits = (decode(example.letters),), []
        if number % 3:
            allowed = library.names != unit.entry
            if number % 3 == 1:
                near = search(library, chains, example.predicted, allowed=allowed, count=40)
                allowed[[hit.template for hit in near if hit.identity > 0.8]] = False
            hits = search(library, chains, example.predicted, allowed=allowed)
        inputs = target_inputs(chains, example.predicted, None, hits)
        frames = [predict(path, [inputs])[0].frames for path in SHIPPED_WEIGHTS]
        geometries = [predict(path, [inputs])[0].geometry for path in SHIPPED_WEIGHTS]
        knowledge = Knowledge(hits=hits)
        problem = Problem(chains, frames, geometries, knowledge, FoldSettings(), 0)
        first = fold_ensemble(problem, frames)
        guides = gather_guides(knowledge, first.frames.beads)
        folds = [first, *follow_templates(problem, first, guides)]
        folds += islice(alternatives(problem, first), 1 if hits else 3)
        targets.append(
            [
                (
                    describe(problem, fold, first, guides, tm_scores(fold.frames.beads, guides)),
                    quick_tm(fold.frames.beads, unit.beads),
                )
                for fold in folds
            ]
        )
    return targets


def fit(targets: list[list[tuple[dict[str, float], float]]]) -> dict[str, float]:
    rows = [row for target in targets for row in target]
    group = np.repeat(np.arange(len(targets)), [len(target) for target in targets])
    features = np.array([list(features.values()) for features, _ in rows])
    true = np.array([score for _, score in rows])

    def residuals(factors: np.ndarray) -> np.ndarray:
        miss = expit(features @ factors) - true
        mean = (np.bincount(group, miss) / np.bincount(group))[group]
        return np.r_[mean, WITHIN * (miss - mean), 0.1 * factors]

    factors = least_squares(residuals, np.zeros(features.shape[1])).x
    return dict(zip(rows[0][0], factors.round(3).tolist(), strict=True))


if __name__ == "__main__":
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 210
    fitted = fit(judged_folds(Dataset.load(Path(sys.argv[1])), count))
    COEFFICIENTS.write_text(json.dumps(fitted, indent=2) + "\n")
