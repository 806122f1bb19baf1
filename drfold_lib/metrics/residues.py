"""A model's error, residue by residue."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from drfold_lib.metrics.distances import lddt_counts
from drfold_lib.metrics.matching import match_residues
from drfold_lib.metrics.tm import tm_superposition
from drfold_lib.structure.model import Structure


class ResidueError(NamedTuple):
    """One residue of the native. The model's fields and the scores are None if it is unmatched."""

    chain: str
    number: str
    letter: str
    model_chain: str | None
    model_number: str | None
    #: In Å, between the C3' atoms, under the superposition that gives the TM-score.
    distance: float | None
    lddt: float | None


def residue_errors(model: Structure, native: Structure) -> list[ResidueError]:
    """A row for each residue of the native, without its spare copies of a chain."""
    match = match_residues(model, native)
    native = match.native
    ours, theirs = match.in_native_order(model.atom("C3'")), native.atom("C3'")
    _, motion = tm_superposition(ours, theirs, max(match.length, 1))
    distances = np.linalg.norm(ours @ motion[:, :3].T + motion[:, 3] - theirs, axis=-1)
    preserved, total = lddt_counts(match.coordinates, native.coordinates)
    lddt = preserved / np.where((total > 0) & (match.in_model >= 0), total, np.nan)
    return [
        ResidueError(
            chain=str(native.chain_names[row]),
            number=_number(native, row),
            letter=native.sequence[row],
            model_chain=str(model.chain_names[partner]) if partner >= 0 else None,
            model_number=_number(model, partner) if partner >= 0 else None,
            distance=_defined(distances, row),
            lddt=_defined(lddt, row),
        )
        for row, partner in enumerate(match.in_model)
    ]


def _number(structure: Structure, row: int) -> str:
    return f"{structure.numbers[row]}{structure.insertion_codes[row]}".strip()


def _defined(values: Float[np.ndarray, " res"], row: int) -> float | None:
    return float(values[row]) if np.isfinite(values[row]) else None
