"""A fold's predicted TM-score: a logistic regression on what speaks for it."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from jaxtyping import Float
from scipy.special import expit

from drfold_lib.folding.confidence import MAX_JUDGED, expected_overlap, expected_score
from drfold_lib.folding.guides import Guide, template_weights
from drfold_lib.folding.problem import CONSENSUS, Fold, Problem
from drfold_lib.folding.similarity import quick_tm

#: Written by benchmarks/fit_model_ranking.py.
COEFFICIENTS = Path(__file__).with_name("ranking.json")


def describe(
    problem: Problem, fold: Fold, own: Fold, guides: list[Guide], alike: Float[np.ndarray, " guide"]
) -> dict[str, float]:
    """`own` is the networks' fold, and `alike` is the similarity of `fold` to each template."""
    scores = np.array([guide.score for guide in guides])
    covered = np.array([guide.placed.mean() for guide in guides])
    beads, size = fold.frames.beads, np.log(min(len(problem.sequence), MAX_JUDGED) / 80)
    error, several = np.log(problem.error.mean()), float(len(problem.chains) > 1)
    return {
        "constant": 1.0,
        "size": size,
        "size_squared": size**2,
        "expected": expected_score(problem.error),
        "error": error,
        "several_chains": several,
        "several_error": several * error,
        "overlap": expected_overlap(beads, problem.geometry),
        "like_own": quick_tm(beads, own.frames.beads),
        "is_own": float(fold is own),
        "is_consensus": float(fold.origin == CONSENSUS),
        "has_guides": float(bool(guides)),
        "best_score": scores.max(initial=0),
        "best_support": (scores * alike / covered).max(initial=0),
        "mean_support": template_weights(guides) @ alike,
        "short_support": max(-size, 0) * (scores * alike / covered).max(initial=0),
    }


def predicted_tm(features: dict[str, float]) -> float:
    return float(expit(sum(factor * features[name] for name, factor in _coefficients().items())))


@cache
def _coefficients() -> dict[str, float]:
    return json.loads(COEFFICIENTS.read_text())
