"""Every score of a model, by name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float

from drfold_lib.errors import InputError
from drfold_lib.metrics.clashes import clashscore
from drfold_lib.metrics.distances import lddt_counts, rmsd
from drfold_lib.metrics.interactions import (
    OTHER_PAIR,
    STACK,
    WATSON_CRICK,
    Interaction,
    interactions,
    network_fidelity,
)
from drfold_lib.metrics.limits import require_scorable
from drfold_lib.metrics.matching import Match, match_residues
from drfold_lib.metrics.pseudoknots import pseudoknot_recovery
from drfold_lib.metrics.soundness import soundness_faults
from drfold_lib.metrics.stereochemistry import angle_rmsd, bond_rmsd
from drfold_lib.metrics.tm import tm_score
from drfold_lib.metrics.tm_align import tm_aligned
from drfold_lib.metrics.torsions import handedness, mcq
from drfold_lib.structure.model import Structure

#: A model with this share of its residues unmatched gets a note.
_NOTABLE_SHARE = 1 / 3


@dataclass(frozen=True, eq=False)
class _Comparison:
    """A match, with what several scores share."""

    match: Match

    def trace(self, atom: str) -> tuple[Float[np.ndarray, "res 3"], Float[np.ndarray, "res 3"]]:
        return self.match.in_native_order(self.match.model.atom(atom)), self.match.native.atom(atom)

    def tm(self) -> float | None:
        model, native = self.trace("C3'")
        shared = np.isfinite(model + native)[:, 0].sum()
        return tm_score(model, native, self.match.length) if shared >= 3 else None

    def rmsd(self) -> float | None:
        return rmsd(self.match.coordinates, self.match.native.coordinates)

    def lddt(self) -> float | None:
        preserved, total = lddt_counts(self.match.coordinates, self.match.native.coordinates)
        return float(preserved.sum() / total.sum()) if total.any() else None

    @cached_property
    def networks(self) -> tuple[set[Interaction], set[Interaction]]:
        """The model's interactions among matched residues, and the native's."""
        model = {found.renumbered(self.match.in_native) for found in interactions(self.match.model)}
        return {found for found in model if found.first >= 0}, interactions(self.match.native)

    def inf(self, kind: str | None = None) -> float | None:
        model, native = ({x for x in side if kind in (None, x.kind)} for side in self.networks)
        return network_fidelity(model, native)

    def deformation_index(self) -> float | None:
        deviation, fidelity = self.rmsd(), self.inf()
        return deviation / fidelity if deviation is not None and fidelity else None


_AGAINST_NATIVE: dict[str, Callable[[_Comparison], float | None]] = {
    "tm": _Comparison.tm,
    "tm_aligned": lambda pair: tm_aligned(pair.match.ordered_model, pair.match.native),
    "rmsd": _Comparison.rmsd,
    "rmsd_p": lambda pair: rmsd(*pair.trace("P")),
    "rmsd_c3": lambda pair: rmsd(*pair.trace("C3'")),
    "lddt": _Comparison.lddt,
    "inf_all": _Comparison.inf,
    "inf_wc": lambda pair: pair.inf(WATSON_CRICK),
    "inf_nwc": lambda pair: pair.inf(OTHER_PAIR),
    "inf_stack": lambda pair: pair.inf(STACK),
    "di": _Comparison.deformation_index,
    "mcq": lambda pair: mcq(pair.match),
    "handedness": lambda pair: handedness(pair.match),
    "pseudoknot_recovery": lambda pair: pseudoknot_recovery(pair.match),
    "coverage": lambda pair: float((pair.match.in_model >= 0).mean()),
}
_OF_MODEL: dict[str, Callable[[Structure], float | None]] = {
    "clashscore": clashscore,
    "bond_rmsd": bond_rmsd,
    "angle_rmsd": angle_rmsd,
    "sound": lambda model: not soundness_faults(model),
}
#: The scores that need no native, and all of them.
MODEL_METRICS = tuple(_OF_MODEL)
METRICS = (*_AGAINST_NATIVE, *MODEL_METRICS)


def score(
    model: Structure, native: Structure | None, metrics: Iterable[str] = METRICS
) -> dict[str, float | None]:
    """The named scores, and only those are computed. An undefined one is None; `sound` is a bool.

    Raises `InputError` if the model and the native are different molecules.
    """
    return score_with_notes(model, native, metrics)[0]


def score_with_notes(
    model: Structure, native: Structure | None, metrics: Iterable[str] = METRICS
) -> tuple[dict[str, float | None], list[str]]:
    """As `score`, with what the numbers do not tell: what was not compared, and what is unsound."""
    scores: dict[str, float | None] = dict.fromkeys(known_metrics(metrics))
    if native is None:
        require_scorable(model, "model")
    pair = None if native is None else _Comparison(match_residues(model, native))
    for name in scores:
        if name in _OF_MODEL:
            scores[name] = _OF_MODEL[name](model)
        elif pair is not None:
            scores[name] = _AGAINST_NATIVE[name](pair)
    notes = _not_compared(pair.match, native) if pair and native else []
    if scores.get("sound") is False:
        notes.append(f"not sound: {', '.join(soundness_faults(model))}")
    return scores, notes


def _not_compared(match: Match, native: Structure) -> list[str]:
    notes, total = [], len(match.model)
    if (extra := int((match.in_native < 0).sum())) >= _NOTABLE_SHARE * total:
        notes.append(
            f"{extra} of the model's {total} nt have no counterpart in the native, "
            "and are not scored"
        )
    if spare := len(native) - len(match.native):
        notes.append(
            f"{spare} of the native's {len(native)} nt are copies of a chain that have no "
            "counterpart in the model, and are not scored"
        )
    return notes


def known_metrics(names: Iterable[str]) -> tuple[str, ...]:
    """The names, once each is known to be in `METRICS`."""
    names = tuple(names)
    for name in names:
        if name not in METRICS:
            raise InputError(f"no metric is named {name!r}; choose from {', '.join(METRICS)}")
    return names
