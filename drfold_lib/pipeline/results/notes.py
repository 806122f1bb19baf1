"""What the summary says of knowledge that the best model does not meet."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

from drfold_lib.pipeline.results.model import Model
from drfold_lib.structure.nucleotides import HELD_UNPAIRED
from drfold_lib.targets.restraints import residue_labels
from drfold_lib.targets.target import Restraint

_NAMED_IN_SUMMARY = 3


def pair_notes(known: Int[np.ndarray, " res"] | None, best: Model) -> list[str]:
    if known is None:
        return []
    opening = np.flatnonzero(known > np.arange(len(known)))
    unformed = opening[best.partners[opening] != known[opening]]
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


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:_NAMED_IN_SUMMARY]) + " and more" * (len(names) > _NAMED_IN_SUMMARY)


def restraint_notes(restraints: Sequence[Restraint], best: Model) -> list[str]:
    labels = residue_labels(best.structure.chains)
    named = [f"{labels[r.first]} to {labels[r.second]}" for r in restraints if r.impossible]
    notes = [] if best.met.all() else [f"{best.met.sum()} of {len(restraints)} restraints are met"]
    if named:
        notes.append(f"impossible and left out: {_first_few(named)}")
    return notes
