"""A finished model, as the result files and Python callers get it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.errors import InputError
from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.structure.dot_bracket import chain_brackets
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_INDEX
from drfold_lib.structure.pairs import canonical_partners
from drfold_lib.targets.target import ANY_PAIR, Restraint

#: A restraint is a spring, so it counts as met up to this many Å outside its range.
TOLERANCE = 0.5


@dataclass(frozen=True, eq=False)
class Model:
    """One sound all-atom model."""

    structure: Structure = field(repr=False)
    #: The predicted TM-score.
    confidence: float
    #: How far to trust it: `fold`, `helices` or `guess`.
    verdict: str
    #: The predicted lDDT, from 0 to 100.
    residue_confidence: Float[np.ndarray, " res"] = field(repr=False)
    #: Canonical partners, from 0, or -1.
    partners: Int[np.ndarray, " res"] = field(repr=False)
    #: The folding energy, comparable only within a target.
    energy: float
    #: The start that it was folded from.
    origin: str
    #: The templates that shaped it, joined by commas.
    templates: str
    #: The distance of each of the user's restraints in Å, and whether it is met.
    distances: Float[np.ndarray, " restraint"] = field(repr=False)
    met: Bool[np.ndarray, " restraint"] = field(repr=False)

    @classmethod
    def of(cls, structure: Structure, coarse: CoarseModel, restraints: Sequence[Restraint]) -> Self:
        distances = np.array([_distance(structure, each) for each in restraints])
        low, high = np.reshape([(each.low, each.high) for each in restraints], (-1, 2)).T
        met = (distances >= low - TOLERANCE) & (distances <= high + TOLERANCE)
        if rows := [k for k, each in enumerate(restraints) if each.pair]:
            met[rows] = formed_pairs(structure, [restraints[k] for k in rows])
        return cls(
            structure=structure,
            confidence=coarse.confidence,
            verdict=coarse.verdict,
            residue_confidence=coarse.residue_confidence,
            partners=canonical_partners(structure),
            energy=coarse.energy,
            origin=coarse.origin,
            templates=coarse.templates,
            distances=distances,
            met=met,
        )

    @property
    def pairs(self) -> str:
        """Its canonical pairs in dot-bracket notation."""
        return chain_brackets(self.partners.tolist(), self.structure.chains)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write PDB or mmCIF, by suffix, with the confidence in the B-factor column."""
        from drfold_lib.structure.writing import write_structure

        write_structure(self.structure, _path(path), self.residue_confidence, self.confidence)

    def _repr_html_(self) -> str:
        """How Jupyter shows it."""
        from drfold_lib.report.model_picture import model_html

        return model_html(self.structure, self.partners, self.residue_confidence, self.confidence)

    def score(self, native: str | os.PathLike[str]) -> dict[str, float | None]:
        """Every score of `drfold score` against a PDB or mmCIF file."""
        from drfold_lib.metrics.scores import score
        from drfold_lib.structure.reading import read_structure

        return score(self.structure, read_structure(_path(native)))


def formed_pairs(structure: Structure, rows: Sequence[Restraint]) -> list[bool]:
    """Whether the bases of each row are hydrogen-bonded, and by the edges of its class."""
    from drfold_lib.metrics.interactions import STACK, interactions

    classes = {}
    for kind, i, j, own, other, cis in interactions(structure):
        if kind != STACK:
            classes[i, j], classes[j, i] = "tc"[cis] + own + other, "tc"[cis] + other + own
    return [row[:2] in classes and row.pair in (ANY_PAIR, classes[row[:2]]) for row in rows]


def _path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{path!r} is no path; give the name of a PDB or mmCIF file")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (never raises)


def _distance(structure: Structure, restraint: Restraint) -> float:
    def atoms(residue: int, name: str) -> Float[np.ndarray, "atom 3"]:
        return structure.coordinates[residue, [ATOM_INDEX[name]] if name else slice(None)]

    first = atoms(restraint.first, restraint.first_atom)
    second = atoms(restraint.second, restraint.second_atom)
    return float(np.nanmin(np.linalg.norm(first[:, None] - second, axis=-1)))
