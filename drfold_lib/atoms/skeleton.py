"""The atoms that every nucleotide has, so that one conformer serves any sequence.

A skeleton is the backbone, the glycosidic nitrogen and its two neighbours in the base. A suite is
the skeletons of two linked residues and the phosphorus that follows them.
"""

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.structure.nucleotides import ATOM_INDEX, BACKBONE_ATOMS

#: `N` is N9 or N1, `CA` the carbon that defines χ (C4 or C2), and `CB` the other (C8 or C6).
POINTS = (*BACKBONE_ATOMS, "N", "CA", "CB")
SUITE_POINTS = (*POINTS, *(f"{name}+" for name in POINTS), "P++")
SIZE = len(POINTS)
_PURINE, _PYRIMIDINE = ("N9", "C4", "C8"), ("N1", "C2", "C6")
#: The slot of each skeleton point in A, C, G and U.
SLOTS: Int[np.ndarray, "letter point"] = np.array(
    [[ATOM_INDEX[name] for name in BACKBONE_ATOMS + base] for base in (_PURINE, _PYRIMIDINE) * 2]
)
#: Groups of atoms whose shape hardly varies, given the pucker. With the base they hold every bond
#: and every bond angle.
SUGAR = ("C1'", "C2'", "C3'", "C4'", "O4'", "C5'", "O3'", "O2'", "N")
PHOSPHATE = ("O3'", "P+", "OP1+", "OP2+", "O5'+")
HINGES = (("C3'", "O3'", "P+"), ("P", "O5'", "C5'"), ("O5'", "C5'", "C4'"))


def points(*names: str) -> list[int]:
    """Where these atoms are in a suite. `+` marks the second residue."""
    return [SUITE_POINTS.index(name) for name in names]


def with_standard_phosphates(
    coordinates: Float[np.ndarray, "res atom 3"],
) -> Float[np.ndarray, "res atom 3"]:
    """A copy with OP1 and OP2 exchanged wherever a program named them the other way round.

    The last atom of the tetrahedron is the previous residue's O3', where that is bonded.
    """
    p, op1, op2, o5 = coordinates[1:, :4].swapaxes(0, 1)
    o3 = coordinates[:-1, ATOM_INDEX["O3'"]]
    swapped = (np.cross(o3 - p, o5 - p) * (op1 - op2)).sum(-1) < 0
    rows = 1 + np.flatnonzero(swapped & (np.linalg.norm(o3 - p, axis=-1) < 2.5))
    result = coordinates.copy()
    result[rows, 1], result[rows, 2] = coordinates[rows, 2], coordinates[rows, 1]
    return result


def skeletons(per_atom: np.ndarray, letters: Int[np.ndarray, " res"]) -> np.ndarray:
    """The skeleton's part of an array whose first axes are residue and atom slot."""
    return per_atom[np.arange(len(letters))[:, None], SLOTS[letters]]


def following(
    per_residue: np.ndarray, links: Bool[np.ndarray, " res-1"], fill: float
) -> np.ndarray:
    """Each residue's successor's entry, or `fill` where none is linked."""
    shifted = np.full_like(per_residue, fill)
    shifted[:-1][links] = per_residue[1:][links]
    return shifted


def suites(
    skeleton: Float[np.ndarray, "res point ..."],
    links: Bool[np.ndarray, " res-1"],
    fill: float = np.nan,
) -> Float[np.ndarray, "res suite_point ..."]:
    """The suite that starts at each residue."""
    second = following(skeleton, links, fill)
    return np.concatenate([skeleton, second, following(second[:, :1], links, fill)], axis=1)


def stacked_pairs(
    partners: Int[np.ndarray, " res"], links: Bool[np.ndarray, " res-1"]
) -> Int[np.ndarray, "step 4"]:
    """Helical steps as (i, i+1, j-1, j), where i pairs with j, and i < j."""
    i = np.flatnonzero(links & (partners[:-1] > np.arange(len(links)) + 2))
    i = i[(partners[i + 1] == partners[i] - 1) & links[partners[i] - 1]]
    return np.stack([i, i + 1, partners[i] - 1, partners[i]], axis=1)


#: A suite has neither, the second, the first or both residues paired, or is a helical step.
PAIRING_STATES = 5


def pairing_states(
    partners: Int[np.ndarray, " res"], links: Bool[np.ndarray, " res-1"]
) -> Int[np.ndarray, " res"]:
    """The pairing state of the suite that starts at each residue."""
    states = 2 * (partners >= 0) + (following(partners, links, -1) >= 0)
    states[stacked_pairs(partners, links)[:, [0, 2]]] = PAIRING_STATES - 1
    return states
