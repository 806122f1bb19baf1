"""Where hydrogens and lone pairs lie, from the heavy atoms round them."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from drfold_lib.structure.geometry import cross
from drfold_lib.structure.model import Structure

Vectors = Float[np.ndarray, "*any 3"]
TETRAHEDRAL = np.radians(109.47)


@dataclass(frozen=True)
class Site:
    """A hydrogen or lone pair in the plane of a base.

    On a ring atom it points away from both `neighbours`. On an amino or keto group, they are the
    ring atom that carries the group and the next ring atom on this site's side.
    """

    atom: str
    neighbours: tuple[str, str]
    is_hydrogen: bool
    in_ring: bool

    def direction(self, structure: Structure) -> Float[np.ndarray, "res 3"]:
        centre, first, second = map(structure.atom, (self.atom, *self.neighbours))
        if self.in_ring:
            return away_from(centre, first, second)
        return turned(centre, first, second, np.radians(120.0), 0.0)


def _ring(kind: str, before: str, atom: str, after: str) -> dict[str, Site]:
    return {kind + atom[1]: Site(atom, (before, after), kind == "H", in_ring=True)}


def _group(atom: str, **sides: str) -> dict[str, Site]:
    kind = "H" if atom[0] == "N" else "L"
    return {
        kind + atom[1] + edge: Site(atom, ("C" + atom[1], side), kind == "H", in_ring=False)
        for edge, side in sides.items()
    }


_PURINE = _ring("H", "N7", "C8", "N9") | _ring("L", "C5", "N7", "C8") | _ring("L", "C2", "N3", "C4")
_PYRIMIDINE = (
    _ring("H", "N1", "C6", "C5") | _ring("H", "C4", "C5", "C6") | _group("O2", w="N3", s="N1")
)
#: Named H or L (lone pair), the atom's number, and for a group the edge that the site faces.
BASE_SITES = {
    "A": _PURINE
    | _group("N6", h="C5", w="N1")
    | _ring("L", "C6", "N1", "C2")
    | _ring("H", "N1", "C2", "N3"),
    "G": _PURINE
    | _group("O6", h="C5", w="N1")
    | _ring("H", "C6", "N1", "C2")
    | _group("N2", w="N1", s="N3"),
    "C": _PYRIMIDINE | _group("N4", h="C5", w="N3") | _ring("L", "C2", "N3", "C4"),
    "U": _PYRIMIDINE | _group("O4", h="C5", w="N3") | _ring("H", "C2", "N3", "C4"),
}


def unit(vectors: Vectors) -> Vectors:
    """Of length one; zero stays zero."""
    return vectors / (np.sqrt(np.einsum("...k,...k", vectors, vectors))[..., None] + 1e-12)


def away_from(centre: Vectors, *neighbours: Vectors) -> Vectors:
    """The direction from `centre` opposite to the mean of its bonds."""
    return unit(unit(centre - np.array(neighbours)).sum(0))


def turned(
    centre: Vectors, parent: Vectors, reference: Vectors, angle: float, torsion: float | np.ndarray
) -> Vectors:
    """The direction X with this angle parent-centre-X and torsion reference-parent-centre-X."""
    axis, side = unit(centre - parent), reference - parent
    side = unit(side - axis * (side * axis).sum(-1, keepdims=True))
    across = np.cos(torsion) * side + np.sin(torsion) * cross(axis, side)
    return np.sin(angle) * across - np.cos(angle) * axis
