"""The six pair geometries of the paper (Fig. 1H), and their bins."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from drfold_lib.structure.frames import C4, N, P

#: Bins past the paper's range grow by this factor, out to `FAR` Å.
_GROWTH = 1.09
FAR = 110.0
DIHEDRAL_BINS = 36
_NEXT, _LAST = np.array([[1, 2, 0], [2, 0, 1]])


@dataclass(frozen=True)
class Distance:
    """The distance between one bead of two residues."""

    bead: int
    #: Where the paper's 0.5 Å bins end.
    limit: float

    @property
    def paper_edges(self) -> Float[np.ndarray, " edge"]:
        """In Å. There is one bin below the first edge and one beyond the last."""
        return np.arange(2.0, self.limit + 0.25, 0.5)

    @property
    def edges(self) -> Float[np.ndarray, " edge"]:
        """The paper's edges, then wider ones, so that a long RNA's domains are placed too."""
        count = int(np.log(FAR / self.limit) / np.log(_GROWTH))
        return np.r_[self.paper_edges, np.geomspace(self.limit, FAR, count + 1)[1:]]


@dataclass(frozen=True)
class Dihedral:
    """outer(i)-inner(i)-inner(j)-outer(j): 10° bins from -180°, and one for out of range."""

    outer: int
    inner: int
    #: The distance whose `limit` sets the range.
    gate: str


DISTANCES = {"pp": Distance(P, 30.0), "cc": Distance(C4, 24.0), "nn": Distance(N, 18.0)}
DIHEDRALS = {
    "pccp": Dihedral(P, C4, "cc"),
    "cnnc": Dihedral(C4, N, "nn"),
    "pnnp": Dihedral(P, N, "nn"),
}
BIN_COUNTS = {
    name: len(distance.edges) + 1 for name, distance in DISTANCES.items()
} | dict.fromkeys(DIHEDRALS, DIHEDRAL_BINS + 1)


def cross(a: Float[np.ndarray, "*any 3"], b: Float[np.ndarray, "*any 3"]) -> np.ndarray:
    """As `np.cross`, which for a few hundred vectors spends most of its time on their shapes."""
    return a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]


def dihedral_angle(
    a: Float[np.ndarray, "*any 3"],
    b: Float[np.ndarray, "*any 3"],
    c: Float[np.ndarray, "*any 3"],
    d: Float[np.ndarray, "*any 3"],
) -> Float[np.ndarray, " *any"]:
    """The torsion a-b-c-d in radians, by the IUPAC sign convention."""
    axis = c - b
    first, second = cross(b - a, axis), cross(axis, d - c)
    sine = ((b - a) * second).sum(-1) * np.linalg.norm(axis, axis=-1)
    return np.arctan2(sine, (first * second).sum(-1))
