"""The clashscore (Word et al. 1999): serious overlaps for each thousand atoms, hydrogens included.

Radii and bond lengths are MolProbity's, which centre a hydrogen on its electron cloud.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import sparse
from scipy.spatial import KDTree

from drfold_lib.metrics.ideal_geometry import BONDS
from drfold_lib.metrics.sites import BASE_SITES, TETRAHEDRAL, away_from, turned, unit
from drfold_lib.metrics.soundness import required_links
from drfold_lib.structure.frames import N
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_INDEX, ATOM_MASK, ATOM_NAMES, encode

#: Overlaps in Å: the least that is a clash, and the least for the two ends of a hydrogen bond.
CLASH, _BONDED_CLASH = 0.4, 0.8
_RADII = {"C": 1.70, "N": 1.55, "O": 1.40, "P": 1.80}
_RING_CARBON_RADIUS = 1.75
#: A model with fewer of its heavy atoms than this is coarse, and has no clashscore.
_MIN_COMPLETE = 0.75
_HYDROXYL_TURNS = np.radians(np.arange(0, 360, 20))
_SUGAR_CENTRES = {
    "C2'": ("C1'", "C3'", "O2'"),
    "C3'": ("C2'", "C4'", "O3'"),
    "C4'": ("C3'", "C5'", "O4'"),
}


class _Kind(NamedTuple):
    """A kind of hydrogen. Lengths are in Å."""

    bond: float
    radius: float
    polar: bool


_ALIPHATIC, _AROMATIC = _Kind(0.97, 1.22, False), _Kind(0.93, 1.05, False)
_AMINO, _HYDROXYL = _Kind(0.86, 1.05, True), _Kind(0.84, 1.05, True)


@dataclass(frozen=True, eq=False)
class _Atoms:
    """Heavy atoms, then hydrogens. A rotatable hydrogen appears once for each of its turns."""

    points: Float[np.ndarray, "atom 3"]
    radii: Float[np.ndarray, " atom"]
    #: The heavy atom that each is or hangs on, counted over residues and slots.
    anchors: Int[np.ndarray, " atom"]
    is_hydrogen: Bool[np.ndarray, " atom"]
    donates: Bool[np.ndarray, " atom"]
    accepts: Bool[np.ndarray, " atom"]
    rotates: Bool[np.ndarray, " atom"]


def clashscore(structure: Structure) -> float | None:
    """Overlaps of 0.4 Å or more for each 1,000 atoms; None for a coarse model."""
    if structure.present.sum() < _MIN_COMPLETE * ATOM_MASK[encode(structure.sequence)].sum():
        return None
    atoms = _atoms(structure)
    i, j, excess = _clashes(atoms, _bond_paths(structure))
    kept = _settle_hydroxyls(atoms, i, j, excess)
    return float(1000 * (kept[i] & kept[j]).sum() / kept.sum())


def _hydrogens(structure: Structure) -> list[tuple[str, _Kind, Float[np.ndarray, "res 3"]]]:
    """Each hydrogen's heavy atom, kind and direction; NaN in residues that lack it."""
    atom, letters = structure.atom, np.array(list(structure.sequence))[:, None]
    centres = {name: tuple(map(atom, around)) for name, around in _SUGAR_CENTRES.items()}
    centres["C1'"] = atom("C2'"), atom("O4'"), structure.beads[:, N]
    found = [(name, _ALIPHATIC, away_from(atom(name), *near)) for name, near in centres.items()]
    outward = away_from(atom("C5'"), atom("C4'"), atom("O5'")) * np.cos(TETRAHEDRAL / 2)
    across = unit(np.cross(atom("C4'") - atom("C5'"), atom("O5'") - atom("C5'")))
    found += [("C5'", _ALIPHATIC, outward + s * np.sin(TETRAHEDRAL / 2) * across) for s in (1, -1)]
    turns = turned(
        atom("O2'"), atom("C2'"), atom("C1'"), TETRAHEDRAL, _HYDROXYL_TURNS[:, None, None]
    )
    found += [("O2'", _HYDROXYL, direction) for direction in turns]
    found += [
        (
            site.atom,
            _AMINO if site.atom[0] == "N" else _AROMATIC,
            np.where(letters == letter, site.direction(structure), np.nan),
        )
        for letter, sites in BASE_SITES.items()
        for site in sites.values()
        if site.is_hydrogen
    ]
    return found


def _atoms(structure: Structure) -> _Atoms:
    parents, kinds, directions = zip(*_hydrogens(structure), strict=True)
    slots = np.array([ATOM_INDEX[name] for name in ATOM_NAMES + parents])
    points = structure.coordinates[:, slots]
    bonds = np.array([kind.bond for kind in kinds])[:, None]
    points[:, len(ATOM_NAMES) :] += bonds * np.stack(directions, axis=1)
    radii = [
        _RING_CARBON_RADIUS if name[0] == "C" and "'" not in name else _RADII[name[0]]
        for name in ATOM_NAMES
    ]
    lone_pairs = [
        {site.atom for site in BASE_SITES.get(letter, {}).values() if not site.is_hydrogen}
        for letter in "ACGUN"
    ]
    accepts = np.array([[n[0] == "O" or n in names for n in ATOM_NAMES] for names in lone_pairs])
    residue, column = np.nonzero(np.isfinite(points).all(-1))
    is_hydrogen, heavy = column >= len(ATOM_NAMES), [False] * len(ATOM_NAMES)
    return _Atoms(
        points=points[residue, column],
        radii=np.array(radii + [kind.radius for kind in kinds])[column],
        anchors=residue * len(ATOM_NAMES) + slots[column],
        is_hydrogen=is_hydrogen,
        donates=np.array(heavy + [kind.polar for kind in kinds])[column],
        accepts=accepts[encode(structure.sequence)[residue], slots[column]] & ~is_hydrogen,
        rotates=np.array(heavy + [kind is _HYDROXYL for kind in kinds])[column],
    )


def _bond_paths(structure: Structure) -> sparse.csr_array:
    """Between heavy atoms: 4 less the number of bonds that part them, and 0 from four on."""
    width, links = len(ATOM_NAMES), np.r_[required_links(structure), False]
    ends = []
    for letter, bonds in BONDS.items():
        own = np.array(list(structure.sequence)) == letter
        for first, second in bonds:
            onward = second[0] == "+"
            starts = np.flatnonzero(own & links if onward else own) * width
            ends.append(
                starts + [[ATOM_INDEX[first]], [ATOM_INDEX[second.lstrip("+")] + onward * width]]
            )
    i, j = np.concatenate(ends, axis=1)
    itself = sparse.eye_array(len(structure) * width, dtype=bool, format="csr")
    bonded = sparse.csr_array((np.ones(len(i), bool), (i, j)), shape=itself.shape)
    one = itself + bonded + bonded.T
    two = one @ one
    return sum(within.astype(np.int8) for within in (itself, one, two, two @ one))


def _clashes(
    atoms: _Atoms, paths: sparse.csr_array
) -> tuple[Int[np.ndarray, " clash"], Int[np.ndarray, " clash"], Float[np.ndarray, " clash"]]:
    """The clashing atoms, and by how many Å each pair passes its limit."""
    fixed, rotating = np.flatnonzero(~atoms.rotates), np.flatnonzero(atoms.rotates)
    tree, widest = KDTree(atoms.points[fixed]), max(_RADII.values())
    i, j = fixed[tree.query_pairs(2 * widest - CLASH, output_type="ndarray").T]
    near = tree.sparse_distance_matrix(
        KDTree(atoms.points[rotating]), widest + _HYDROXYL.radius - CLASH, output_type="ndarray"
    )
    i, j = np.r_[i, fixed[near["i"]]], np.r_[j, rotating[near["j"]]]
    overlap = atoms.radii[i] + atoms.radii[j]
    overlap -= np.linalg.norm(atoms.points[i] - atoms.points[j], axis=-1)
    bonding = (atoms.donates[i] & atoms.accepts[j]) | (atoms.donates[j] & atoms.accepts[i])
    excess = overlap - np.where(bonding, _BONDED_CLASH, CLASH)
    i, j, excess = i[excess >= 0], j[excess >= 0], excess[excess >= 0]
    if not len(i):
        return i, j, excess
    # Atoms do not clash across three bonds, or across four if one is a hydrogen.
    both_hydrogens = atoms.is_hydrogen[i] & atoms.is_hydrogen[j]
    apart = paths[atoms.anchors[i], atoms.anchors[j]] <= both_hydrogens
    return i[apart], j[apart], excess[apart]


def _settle_hydroxyls(
    atoms: _Atoms,
    i: Int[np.ndarray, " clash"],
    j: Int[np.ndarray, " clash"],
    excess: Float[np.ndarray, " clash"],
) -> Bool[np.ndarray, " atom"]:
    """Which atoms stay, once each hydroxyl takes the turn that clashes least."""
    strain = np.bincount(np.r_[i, j], np.r_[excess, excess] + CLASH, len(atoms.points))
    turns = np.flatnonzero(atoms.rotates).reshape(-1, len(_HYDROXYL_TURNS))
    kept = ~atoms.rotates
    kept[turns[np.arange(len(turns)), strain[turns].argmin(-1)]] = True
    return kept
