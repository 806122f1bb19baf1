"""What the summary says of knowledge that the best model does not meet."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Int

from drfold_lib.features.pair_channels import CHANNELS, PairChannels
from drfold_lib.pipeline.results.model import Model, formed_pairs
from drfold_lib.structure.frames import C4, Frames
from drfold_lib.structure.nucleotides import CAN_PAIR, HELD_UNPAIRED, IN_QUADRUPLEX, encode
from drfold_lib.structure.pairs import stems
from drfold_lib.targets.restraints import residue_labels
from drfold_lib.targets.target import ANY_PAIR, Restraint

if TYPE_CHECKING:
    from drfold_lib.folding.constraints import Constraints

_NAMED_IN_SUMMARY = 3
#: In Å, as an RMSD on C4'.
_MAX_TEMPLATE_RMSD = 1.5
#: A normalised reactivity above this is high. Some such nucleotides lie within true helices, so
#: it takes this many of them, and this share of them all, to speak against a model.
_REACTIVE, _MIN_CONTRADICTED, _CONTRADICTED_SHARE = 0.7, 3, 0.2
_SURE_PAIR, _MIN_STEM = 0.9, 3


def pair_notes(known: Int[np.ndarray, " res"] | None, best: Model) -> list[str]:
    if known is None:
        return []
    opening = np.flatnonzero(known > np.arange(len(known)))
    unformed = opening[best.partners[opening] != known[opening]]
    codes = encode(best.structure.sequence)
    if len(other := unformed[~CAN_PAIR[codes[unformed], codes[known[unformed]]]]):
        rows = [Restraint.base_pair(i, known[i], ANY_PAIR) for i in other]
        unformed = np.setdiff1d(unformed, other[formed_pairs(best.structure, rows)])
    if not len(unformed):
        return []
    labels, letters = residue_labels(best.structure.chains), best.structure.sequence
    named = [
        f"{labels[i]} to {labels[known[i]]} ({letters[i]}-{letters[known[i]]})" for i in unformed
    ]
    formed = len(opening) - len(unformed)
    return [f"{formed} of {len(opening)} given pairs are formed, not {_first_few(named)}"]


def unpaired_notes(known: Int[np.ndarray, " res"] | None, best: Model) -> list[str]:
    paired = np.flatnonzero((known == HELD_UNPAIRED) & (best.partners >= 0))
    named = [residue_labels(best.structure.chains)[i] for i in paired]
    return [f"held unpaired, but paired in the model: {_first_few(named)}"] if named else []


def shape_notes(
    constraints: "Constraints", known: Int[np.ndarray, " res"] | None, best: Model
) -> list[str]:
    """Of templates, G-quadruplexes and the ring."""
    labels, notes = residue_labels(best.structure.chains), []
    for body in constraints.bodies:
        rows = np.flatnonzero(body.mapping >= 0)
        own, modelled = (each.beads[rows, C4] for each in (body.structure, best.structure))
        rmsd = np.sqrt(((Frames.fit(own, modelled).apply(own) - modelled) ** 2).sum(1).mean())
        if rmsd > _MAX_TEMPLATE_RMSD:
            notes.append(f"the model is {rmsd:.1f} Å from {body.name}")
        if not body.is_template and (known is None or known[rows[0]] != IN_QUADRUPLEX):
            notes.append(f"a {body.name} is predicted from {labels[rows[0]]} to {labels[rows[-1]]}")
    if constraints.circular and not best.structure.is_circular:
        notes.append("the ring is not closed")
    return notes


def probing_notes(reactivities: Sequence[float | None] | None, best: Model) -> list[str]:
    """The ends of helices fray and often react, so only their inner pairs count."""
    if not reactivities:
        return []
    reactive = np.flatnonzero(np.array(reactivities, dtype=float) > _REACTIVE)
    inner = [i for stem in stems(best.partners) for i in stem[1:-1]]
    buried = np.intersect1d(reactive, [*inner, *best.partners[inner]]).astype(int)
    if len(buried) < max(_MIN_CONTRADICTED, _CONTRADICTED_SHARE * len(reactive)):
        return []
    labels = residue_labels(best.structure.chains)
    return [
        f"the model contradicts the SHAPE or DMS data: {len(buried)} of {len(reactive)} highly "
        f"reactive nucleotides are paired within helices: {_first_few([labels[i] for i in buried])}"
    ]


def stem_notes(predicted: PairChannels, best: Model) -> list[str]:
    """Of the stems that ViennaRNA is sure of, those of which the model has under half."""
    i, j = predicted.pairs[predicted.values[:, CHANNELS.index("turner")] > _SURE_PAIR].T
    sure, labels = np.full(len(best.partners), -1), residue_labels(best.structure.chains)
    sure[i], sure[j] = j, i
    named = [
        f"{labels[stem[0]]}-{labels[stem[-1]]} with "
        f"{labels[sure[stem[-1]]]}-{labels[sure[stem[0]]]}"
        for stem in stems(sure)
        if len(stem) >= _MIN_STEM and (best.partners[stem] == sure[stem]).mean() < 0.5
    ]
    lead = f"the model lacks {'stems' if named[1:] else 'a stem'} that ViennaRNA gives over"
    return [f"{lead} {_SURE_PAIR}: {_first_few(named)}"] if named else []


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:_NAMED_IN_SUMMARY]) + " and more" * (len(names) > _NAMED_IN_SUMMARY)


def restraint_notes(restraints: Sequence[Restraint], best: Model) -> list[str]:
    labels = residue_labels(best.structure.chains)
    named = [f"{labels[r.first]} to {labels[r.second]}" for r in restraints if r.impossible]
    notes = [] if best.met.all() else [f"{best.met.sum()} of {len(restraints)} restraints are met"]
    if named:
        notes.append(f"impossible and left out: {_first_few(named)}")
    return notes
