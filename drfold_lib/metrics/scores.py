"""Every score of a model, by name."""

from collections.abc import Iterable

import numpy as np

from drfold_lib.metrics.distances import lddt_counts, rmsd
from drfold_lib.metrics.matching import match_residues
from drfold_lib.metrics.tm import tm_score
from drfold_lib.structure.model import Structure
from drfold_lib.structure.pairs import canonical_partners

METRICS = ("tm", "rmsd", "lddt", "inf_wc")


def score(
    model: Structure, native: Structure | None, metrics: Iterable[str] = METRICS
) -> dict[str, float | None]:
    """The named scores; None for one that is undefined. Only those named are computed."""
    if native is None:
        return dict.fromkeys(metrics)
    match = match_residues(model, native)
    native = match.native

    def tm() -> float | None:
        return tm_score(match.in_native_order(model.atom("C3'")), native.atom("C3'"), match.length)

    def lddt() -> float | None:
        preserved, total = lddt_counts(match.coordinates, native.coordinates)
        return float(preserved.sum() / total.sum()) if total.any() else None

    def inf_wc() -> float | None:
        ours = {p for p in enumerate(canonical_partners(model)) if set(p) <= set(match.in_model)}
        ours = {(i, j) for i, j in ours if j >= 0}
        theirs = [p for p in enumerate(canonical_partners(native)) if p[1] >= 0]
        shared = sum((match.in_model[i], match.in_model[j]) in ours for i, j in theirs)
        return float(shared / np.sqrt(len(ours) * len(theirs))) if ours and theirs else None

    scorers = {"tm": tm, "lddt": lddt, "inf_wc": inf_wc}
    scorers["rmsd"] = lambda: rmsd(match.coordinates, native.coordinates)
    return {name: scorers[name]() for name in metrics}
