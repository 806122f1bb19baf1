"""A structure as spheres, with hydrogens placed by geometry.

Radii and bond lengths are MolProbity's for hydrogens at their nuclei, as force fields place them.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.metrics.sites import BASE_SITES, TETRAHEDRAL, away_from, turned, unit
from drfold_lib.structure.frames import N
from drfold_lib.structure.geometry import cross
from drfold_lib.structure.model import Structure
from drfold_lib.structure.neighbours import quick_tree
from drfold_lib.structure.nucleotides import ATOM_INDEX, ATOM_NAMES, LETTERS, encode

#: Van der Waals and covalent radii in Å.
_RADII = {"C": (1.70, 0.77), "N": (1.55, 0.70), "O": (1.40, 0.66), "P": (1.80, 1.10)}
#: The overlap in Å that a hydrogen bond is allowed for free.
HYDROGEN_BOND_OVERLAP = 0.6
_HYDROXYL_TURNS = np.radians(np.arange(0, 360, 20))[:, None, None]
_SUGAR_CENTRES = {
    "C2'": ("C1'", "C3'", "O2'"),
    "C3'": ("C2'", "C4'", "O3'"),
    "C4'": ("C3'", "C5'", "O4'"),
}
_ACCEPTS = np.array(
    [
        [
            name[0] == "O"
            or any(
                s.atom == name and not s.is_hydrogen for s in BASE_SITES.get(letter, {}).values()
            )
            for name in ATOM_NAMES
        ]
        for letter in LETTERS
    ]
)
#: Which letters have each hydrogen of a base.
_BASE_HYDROGENS = {
    site: np.array([site in BASE_SITES.get(letter, {}).values() for letter in LETTERS])
    for sites in BASE_SITES.values()
    for site in sites.values()
    if site.is_hydrogen
}


class _Kind(NamedTuple):
    """A kind of hydrogen. Lengths are in Å."""

    bond: float
    radius: float
    polar: bool


_ALIPHATIC, _AROMATIC = _Kind(1.09, 1.17, False), _Kind(1.08, 1.00, False)
_AMINO, _HYDROXYL = _Kind(1.00, 1.00, True), _Kind(0.97, 1.00, True)


class Spheres(NamedTuple):
    """Heavy atoms and hydrogens."""

    points: Float[np.ndarray, "atom 3"]
    radii: Float[np.ndarray, " atom"]
    #: Of heavy atoms; 0 for a hydrogen.
    covalent_radii: Float[np.ndarray, " atom"]
    #: The atom that a hydrogen hangs on; a heavy atom's own index.
    anchors: Int[np.ndarray, " atom"]
    donates: Bool[np.ndarray, " atom"]
    accepts: Bool[np.ndarray, " atom"]


def with_hydrogens(structure: Structure) -> Spheres:
    """Each 2'-hydroxyl takes the turn in which it overlaps least."""
    hydrogens = _fixed_hydrogens(structure)
    turn = _hydroxyl_directions(structure, _spheres(structure, hydrogens))
    return _spheres(structure, [*hydrogens, ("O2'", _HYDROXYL, turn)])


#: For each hydrogen, its heavy atom, kind and direction; NaN in residues that lack it.
_Hydrogens = list[tuple[str, _Kind, Float[np.ndarray, "res 3"]]]


def _fixed_hydrogens(structure: Structure) -> _Hydrogens:
    atom, letters = structure.atom, encode(structure.sequence)
    centres = {name: tuple(map(atom, around)) for name, around in _SUGAR_CENTRES.items()}
    centres["C1'"] = atom("C2'"), atom("O4'"), structure.beads[:, N]
    found = [(name, _ALIPHATIC, away_from(atom(name), *near)) for name, near in centres.items()]
    outward = away_from(atom("C5'"), atom("C4'"), atom("O5'")) * np.cos(TETRAHEDRAL / 2)
    across = unit(cross(atom("C4'") - atom("C5'"), atom("O5'") - atom("C5'")))
    found += [("C5'", _ALIPHATIC, outward + s * np.sin(TETRAHEDRAL / 2) * across) for s in (1, -1)]
    return found + [
        (
            site.atom,
            _AMINO if site.atom[0] == "N" else _AROMATIC,
            np.where(owners[letters, None], site.direction(structure), np.nan),
        )
        for site, owners in _BASE_HYDROGENS.items()
    ]


def _hydroxyl_directions(structure: Structure, others: Spheres) -> Float[np.ndarray, "res 3"]:
    oxygen, carbon, reference = map(structure.atom, ("O2'", "C2'", "C1'"))
    turns = turned(oxygen, carbon, reference, TETRAHEDRAL, _HYDROXYL_TURNS)
    rows = np.flatnonzero(np.isfinite(turns[0]).all(-1))
    near = quick_tree(oxygen[rows]).sparse_distance_matrix(
        quick_tree(others.points),
        _HYDROXYL.bond + _HYDROXYL.radius + _RADII["P"][0],
        output_type="ndarray",
    )
    residue, other = rows[near["i"]], near["j"]
    # The oxygen, C2' and the atoms on C2' are bonded to the hydroxyl, not in its way.
    apart = np.linalg.norm(others.points[other] - carbon[residue], axis=-1) > _RADII["P"][0]
    residue, other = residue[apart], other[apart]
    tips = oxygen[residue] + _HYDROXYL.bond * turns[:, residue]
    overlap = _HYDROXYL.radius + others.radii[other] - HYDROGEN_BOND_OVERLAP * others.accepts[other]
    gaps = tips - others.points[other]
    overlap = np.maximum(overlap - np.sqrt(np.einsum("...k,...k", gaps, gaps)), 0.0)
    strain = [np.bincount(residue, turn**2, len(structure)) for turn in overlap]
    return turns[np.argmin(strain, axis=0), np.arange(len(structure))]


def _spheres(structure: Structure, hydrogens: _Hydrogens) -> Spheres:
    parents, kinds, directions = zip(*hydrogens, strict=True)
    heavy = len(ATOM_NAMES)
    slots = np.array([ATOM_INDEX[name] for name in ATOM_NAMES + parents])
    points = structure.coordinates[:, slots]
    points[:, heavy:] += np.array([[kind.bond] for kind in kinds]) * np.stack(directions, axis=1)
    placed = np.isfinite(points @ np.ones(3))
    residue, column = np.nonzero(placed)
    radii = np.array([_RADII[n[0]] for n in ATOM_NAMES] + [(kind.radius, 0.0) for kind in kinds])
    return Spheres(
        points=points[placed],
        radii=radii[column, 0],
        covalent_radii=radii[column, 1],
        anchors=(placed.cumsum().reshape(placed.shape) - 1)[residue, slots[column]],
        donates=np.array([False] * heavy + [kind.polar for kind in kinds])[column],
        accepts=_ACCEPTS[encode(structure.sequence)[residue], slots[column]] & (column < heavy),
    )
