"""Fit folding/ranking.json, which predicts a fold's TM-score, on RNAs that no weights learnt.

    python benchmarks/fit_model_ranking.py LIB SHEET [SHEET ...]

The sheets are those of validation_sheet.py, and LIB is a library of older entries. Each target is
folded by the set `2020`, with the library and without. The printed figures are cross-validated:
each target is judged by a fit that left out its tenth of the targets.
"""

import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import expit

from drfold_lib.features.inputs import target_inputs
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.features.templates.compatibility import without_broken_stems
from drfold_lib.features.templates.hits import if_promising
from drfold_lib.features.templates.library import Library
from drfold_lib.features.templates.search import search
from drfold_lib.folding.confidence import expected_pair_f1, verdict
from drfold_lib.folding.fold import alternatives, follow_templates
from drfold_lib.folding.guides import gather_guides, tm_scores
from drfold_lib.folding.knowledge import Knowledge
from drfold_lib.folding.problem import Problem, fold_ensemble
from drfold_lib.folding.ranking import COEFFICIENTS, describe
from drfold_lib.folding.settings import FoldSettings
from drfold_lib.folding.similarity import quick_tm
from drfold_lib.networks.inference import predict
from drfold_lib.networks.predictions import shipped_weights
from drfold_lib.structure.frames import C4, Frames
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import encode
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.structure.reading import read_structure

#: Differences within a target decide the ranking, so they count this many times more.
WITHIN = 3.0
RIDGE, PARTS = 0.1, 10
#: The columns that are not features.
FACTS = ["target", "length", "chain_count", "library", "competes", "tm", "rmsd", "f1", "sure"]


def rmsd(model: np.ndarray, truth: np.ndarray) -> float:
    model, truth = (points[np.isfinite(truth[:, 0])] for points in (model, truth))
    return float(np.square(Frames.fit(model, truth).apply(model) - truth).sum(1).mean() ** 0.5)


def pair_f1(model: np.ndarray, truth: np.ndarray) -> float:
    return 2 * ((model == truth) & (truth >= 0)).sum() / max((np.r_[model, truth] >= 0).sum(), 1)


def judged_folds(native: Structure, library: Library) -> Iterator[dict[str, float]]:
    """Each fold's features and true score."""
    chains, predicted = native.chains, predict_pairs(native.chains)
    found = without_broken_stems(search(library, chains, predicted), encode(native.sequence))
    partners = canonical_partners(native)
    # Two copies of a chain may stand in either order.
    copies = len(chains) if len(set(chains)) == 1 else 1
    truths = [np.roll(native.beads, k * len(chains[0]), axis=0) for k in range(copies)]
    for with_library, hits in enumerate(([], if_promising(found))):
        inputs = target_inputs(chains, predicted, None, hits)
        heads = (predict(path, [inputs])[0] for path in shipped_weights("2020"))
        frames, geometries = map(list, zip(*heads, strict=True))
        knowledge = Knowledge(hits=hits)
        problem = Problem(chains, frames, geometries, knowledge, FoldSettings(), 0)
        own = fold_ensemble(problem, frames)
        guides = gather_guides(knowledge, own.frames.beads)
        rivals = [own, *follow_templates(problem, own, guides)]
        for fold in (*rivals, *islice(alternatives(problem, own), 1 if hits else 3)):
            beads = fold.frames.beads
            yield describe(problem, fold, own, guides, tm_scores(beads, guides)) | {
                "length": len(native),
                "chain_count": len(chains),
                "library": with_library,
                "competes": fold in rivals,
                "tm": max(quick_tm(beads, truth) for truth in truths),
                "rmsd": min(rmsd(beads[:, C4], truth[:, C4]) for truth in truths),
                "f1": pair_f1(fold.partners, partners),
                "sure": expected_pair_f1(fold.partners, problem.geometry, problem.known),
            }


def fit(folds: pd.DataFrame) -> pd.Series:
    features, true = folds.drop(columns=FACTS), folds["tm"].to_numpy()
    group, values = folds.groupby(["target", "library"]).ngroup().to_numpy(), features.to_numpy()
    share = np.bincount(group)[group] ** -0.5

    def residuals(factors: np.ndarray) -> np.ndarray:
        miss = expit(values @ factors) - true
        mean = np.bincount(group, miss)[group] * share**2
        return np.r_[share * mean, share * WITHIN * (miss - mean), RIDGE * factors]

    return pd.Series(least_squares(residuals, np.zeros(values.shape[1])).x, features.columns)


def first_models(folds: pd.DataFrame) -> pd.DataFrame:
    """Each target's most confident fold, with and without the library."""
    part, features = folds["target"] % PARTS, folds.drop(columns=FACTS)
    judged = [expit(features[part == k] @ fit(folds[part != k])) for k in range(PARTS)]
    rivals = folds.assign(confidence=pd.concat(judged)).query("competes")
    return rivals.loc[rivals.groupby(["target", "library"])["confidence"].idxmax()]


def report(first: pd.DataFrame) -> None:
    first["verdict"] = [*map(verdict, first["confidence"], first["sure"], np.exp(first["error"]))]
    first["fold"] = (first["tm"] >= 0.45) | (first["rmsd"] <= 4)
    first["pairs"], first["excess"] = first["f1"] >= 0.8, first["confidence"] - first["tm"]
    by_verdict = first.groupby(["library", "verdict"])
    print(by_verdict[["fold", "pairs", "tm"]].mean().assign(size=by_verdict.size()))
    lengths = pd.cut(first["length"], [0, 50, 100, 200, np.inf])
    print(first.groupby(["library", lengths], observed=True)["excess"].agg(["size", "mean"]))
    by_kind = first.groupby(["chain_count", "library"])
    spearman = by_kind.apply(lambda rows: rows["tm"].corr(rows["confidence"], "spearman"))
    print(by_kind["tm"].agg(["size", "mean"]).assign(spearman=spearman))
    both = first.query("chain_count == 1").pivot(index="target", columns="library", values="tm")
    print("single chains that the library makes worse by 0.03:", (both[1] < both[0] - 0.03).mean())


if __name__ == "__main__":
    library = Library.open(Path(sys.argv[1]))
    natives = [
        read_structure(Path(sheet).parent / name)
        for sheet in sys.argv[2:]
        for name in pd.read_csv(sheet, sep="\t")["native"]
    ]
    folds = pd.DataFrame(
        row | {"target": number}
        for number, native in enumerate(natives)
        for row in judged_folds(native, library)
    )
    report(first_models(folds))
    COEFFICIENTS.write_text(json.dumps(fit(folds).round(3).to_dict(), indent=2) + "\n")
