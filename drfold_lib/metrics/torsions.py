"""Scores in torsion space: MCQ and handedness."""

import numpy as np
from jaxtyping import Float

from drfold_lib.metrics.matching import Match
from drfold_lib.metrics.soundness import neighbour
from drfold_lib.structure.frames import N
from drfold_lib.structure.geometry import dihedral_angle
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_INDEX
from drfold_lib.structure.pairs import canonical_partners


def torsions(structure: Structure) -> Float[np.ndarray, "res 7"]:
    """α, β, γ, δ, ε, ζ and χ in radians; NaN at an end, a gap or a missing atom."""
    own = [structure.atom(name) for name in ("P", "O5'", "C5'", "C4'", "C3'", "O3'")]
    chain = [neighbour(structure, own[-1], -1), *own]
    chain += [neighbour(structure, atom, 1) for atom in own[:2]]
    purine = structure.present[:, ATOM_INDEX["N9"], None]
    carbon = np.where(purine, structure.atom("C4"), structure.atom("C2"))
    chi = [structure.atom("O4'"), structure.atom("C1'"), structure.beads[:, N], carbon]
    quartets = [chain[start : start + 4] for start in range(6)] + [chi]
    return np.stack([dihedral_angle(*atoms) for atoms in quartets], axis=-1)


def mcq(match: Match) -> float | None:
    """The mean of circular quantities (Zok et al. 2014) in degrees, over the shared torsions."""
    differences = match.in_native_order(torsions(match.model)) - torsions(match.native)
    differences = differences[np.isfinite(differences)]
    if not len(differences):
        return None
    return float(
        np.degrees(np.arctan2(np.abs(np.sin(differences)).sum(), np.cos(differences).sum()))
    )


def handedness(match: Match) -> float | None:
    """The share of paired residues whose C4' torsion is nearer the native's than its mirror's."""
    agreement = np.sin(match.in_native_order(_trace_torsions(match.model)))
    agreement *= np.sin(_trace_torsions(match.native))
    counted = np.isfinite(agreement) & (canonical_partners(match.native) >= 0)
    return float((agreement[counted] > 0).mean()) if counted.any() else None


def _trace_torsions(structure: Structure) -> Float[np.ndarray, " res"]:
    """Through the C4' atoms of residues i-1 to i+2."""
    here = structure.atom("C4'")
    after = neighbour(structure, here, 1)
    return dihedral_angle(
        neighbour(structure, here, -1), here, after, neighbour(structure, after, 1)
    )
