"""Base pairs and stacks of an all-atom structure, by the geometric ideas behind MC-Annotate.

Stacking follows Gendron et al. (2001). Pairing follows Lemieux and Major (2002), with one smooth
step in place of their mixture model of a hydrogen bond.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped
from scipy.spatial import KDTree

from drfold_lib.metrics.sites import BASE_SITES, unit
from drfold_lib.structure.geometry import dihedral_angle
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import ATOM_INDEX

STACK, WATSON_CRICK, OTHER_PAIR = "stack", "wc", "nwc"

_SIX_RING = [ATOM_INDEX[name] for name in ("N1", "C2", "N3", "C4", "C5", "C6")]
_FIVE_RING = [ATOM_INDEX[name] for name in ("C4", "C5", "N7", "C8", "N9")]
#: Stacked rings: the distance of their centres in Å, and the cosine of both tilt and offset (35°).
_STACK_DISTANCE, _STACK_COSINE = 4.5, np.cos(0.61)
#: Six-ring centres of paired bases are closer than this, in Å.
_PAIR_DISTANCE = 9.5
#: With hydrogens and lone pairs 1 Å from their atoms, a bond has half its strength at this gap
#: between them in Å, and fades over this width.
_BOND_GAP, _BOND_FADE = 1.9, 0.1
#: Å added to the gap for each unit by which a cosine of the bond's two angles falls short of 1.
_BEND_COST = 0.5
_MIN_BONDS = 0.8
#: Landmarks round each base, as sites or the midpoints of two, on the Watson-Crick, Hoogsteen and
#: sugar edges (Leontis and Westhof 2001). A contact nearest to a "-" is on no edge.
_EDGES = {
    "A": {"W": "H6w H6w+L1 L1+H2", "H": "H8+L7 L7+H6h H6h", "S": "H2+L3 L3", "-": "H8 H6h+H6w H2"},
    "G": {
        "W": "L6w L6w+H1 H1+H2w H2w",
        "H": "H8+L7 L7+L6h L6h",
        "S": "H2s H2s+L3",
        "-": "H8 L6h+L6w H2w+H2s",
    },
    "C": {"W": "H4w H4w+L3 L3+L2w L2w", "H": "H6 H5+H4h H4h", "S": "L2s", "-": "H4h+H4w L2w+L2s"},
    "U": {
        "W": "L4w L4w+H3 H3 H3+L2w L2w",
        "H": "H6 H5+L4h L4h",
        "S": "L2s",
        "-": "L4h+L4w L2w+L2s",
    },
}
_MAX_SITES = max(map(len, BASE_SITES.values()))
_MAX_LANDMARKS = max(len(" ".join(edges.values()).split()) for edges in _EDGES.values())
_Indices = Int[np.ndarray, " pair"]


class Interaction(NamedTuple):
    """Two residues, how they interact, and the edge or face that each turns to the other."""

    kind: str
    first: int
    second: int
    first_side: str
    second_side: str
    cis: bool = False

    def renumbered(self, rows: Int[np.ndarray, " res"]) -> "Interaction":
        """The same interaction between other indices, the lower first."""
        first, second = int(rows[self.first]), int(rows[self.second])
        if first <= second:
            return self._replace(first=first, second=second)
        return Interaction(self.kind, second, first, self.second_side, self.first_side, self.cis)


def interactions(structure: Structure) -> set[Interaction]:
    """Every stack and edge-to-edge pair. Any cis pair of Watson-Crick edges is `WATSON_CRICK`."""
    centres, normals = _rings(structure)
    placed = np.flatnonzero(np.isfinite(centres[:, 0, 0]))
    i, j = placed[KDTree(centres[placed, 0]).query_pairs(_PAIR_DISTANCE, output_type="ndarray").T]
    return _stacks(centres, normals, i, j) | _pairs(structure, centres[:, 0], i, j)


def network_fidelity(model: set[Interaction], native: set[Interaction]) -> float | None:
    """INF (Parisien et al. 2009): the geometric mean of precision and recall."""
    return len(model & native) / (len(model) * len(native)) ** 0.5 if model and native else None


def _rings(
    structure: Structure,
) -> tuple[Float[np.ndarray, "res ring 3"], Float[np.ndarray, "res ring 3"]]:
    """Centres and normals of the six- and five-membered rings. Normals agree along a helix."""
    centres, normals = [], []
    for ring in (_SIX_RING, _FIVE_RING):
        atoms = structure.coordinates[:, ring]
        centres.append(atoms.mean(1))
        spokes = atoms - centres[-1][:, None]
        normals.append(unit(np.cross(spokes, np.roll(spokes, -1, axis=1)).sum(1)))
    normals[0][structure.present[:, ATOM_INDEX["N9"]]] *= -1
    return np.stack(centres, axis=1), np.stack(normals, axis=1)


def _stacks(
    centres: Float[np.ndarray, "res ring 3"],
    normals: Float[np.ndarray, "res ring 3"],
    i: _Indices,
    j: _Indices,
) -> set[Interaction]:
    ours, theirs = normals[i][:, None], normals[j][:, :, None]
    offset = centres[j][:, :, None] - centres[i][:, None]
    cosines = [
        (ours * unit(offset)).sum(-1),
        (theirs * unit(offset)).sum(-1),
        (ours * theirs).sum(-1),
    ]
    rise, other_rise, tilt = np.reshape(cosines, (3, len(i), 4))
    stacked = np.linalg.norm(offset, axis=-1).reshape(len(i), 4) <= _STACK_DISTANCE
    stacked &= (np.abs(tilt) > _STACK_COSINE) & (np.abs([rise, other_rise]).max(0) > _STACK_COSINE)
    found = set()
    for pair in np.flatnonzero(stacked.any(-1)):
        rings = pair, stacked[pair].argmax()
        up, other_up = rise[rings] > 0, rise[rings] * tilt[rings] < 0
        faces = ("up" if face else "down" for face in (up, other_up))
        found.add(Interaction(STACK, int(i[pair]), int(j[pair]), next(faces), next(faces)))
    return found


class _Rims(NamedTuple):
    """The sites and edge landmarks of every base, padded with NaN."""

    atoms: Float[np.ndarray, "res site 3"]
    directions: Float[np.ndarray, "res site 3"]
    is_hydrogen: Bool[np.ndarray, "res site"]
    landmarks: Float[np.ndarray, "res landmark 3"]
    edges: Shaped[np.ndarray, "res landmark"]


def _rims(structure: Structure) -> _Rims:
    count = len(structure)
    rims = _Rims(
        atoms=np.full((count, _MAX_SITES, 3), np.nan),
        directions=np.full((count, _MAX_SITES, 3), np.nan),
        is_hydrogen=np.zeros((count, _MAX_SITES), bool),
        landmarks=np.full((count, _MAX_LANDMARKS, 3), np.nan),
        edges=np.full((count, _MAX_LANDMARKS), "-"),
    )
    for letter, sites in BASE_SITES.items():
        rows = np.flatnonzero(np.array(list(structure.sequence)) == letter)
        bases, tips = structure.select(rows), {}
        for slot, (name, site) in enumerate(sites.items()):
            rims.atoms[rows, slot] = bases.atom(site.atom)
            rims.directions[rows, slot] = site.direction(bases)
            rims.is_hydrogen[rows, slot] = site.is_hydrogen
            tips[name] = rims.atoms[rows, slot] + rims.directions[rows, slot]
        marks = [(edge, mark) for edge, text in _EDGES[letter].items() for mark in text.split()]
        for slot, (edge, mark) in enumerate(marks):
            rims.landmarks[rows, slot] = np.mean([tips[name] for name in mark.split("+")], axis=0)
            rims.edges[rows, slot] = edge
    return rims


def _bond_strengths(rims: _Rims, i: _Indices, j: _Indices) -> Float[np.ndarray, "pair site site"]:
    """From 0 to 1, and at most 1 in all for a site."""
    ours, theirs = rims.directions[i][:, :, None], rims.directions[j][:, None]
    span = rims.atoms[j][:, None] - rims.atoms[i][:, :, None]
    gap = np.linalg.norm(span + theirs - ours, axis=-1)
    gap += _BEND_COST * (2 - ((ours - theirs) * unit(span)).sum(-1))
    strength = np.nan_to_num(0.5 + 0.5 * np.tanh((_BOND_GAP - gap) / (2 * _BOND_FADE)))
    strength *= rims.is_hydrogen[i][:, :, None] != rims.is_hydrogen[j][:, None]
    load = np.maximum(strength.sum(1, keepdims=True), strength.sum(2, keepdims=True))
    return strength / np.maximum(load, 1.0)


def _pairs(
    structure: Structure, centres: Float[np.ndarray, "res 3"], i: _Indices, j: _Indices
) -> set[Interaction]:
    rims = _rims(structure)
    strength = _bond_strengths(rims, i, j)
    paired = strength.sum((1, 2)) >= _MIN_BONDS
    i, j, strength = i[paired], j[paired], strength[paired]
    tips, edges = np.nan_to_num(rims.atoms + rims.directions), []
    for rows, weights in ((i, strength.sum(2)), (j, strength.sum(1))):
        contact = (tips[rows] * weights[..., None]).sum(1) / weights.sum(1, keepdims=True)
        distances = np.linalg.norm(rims.landmarks[rows] - contact[:, None], axis=-1)
        edges.append(rims.edges[rows, np.nan_to_num(distances, nan=np.inf).argmin(-1)].tolist())
    sugars = centres + structure.atom("C1'") - structure.beads[:, 2]
    cis = np.abs(dihedral_angle(sugars[i], centres[i], centres[j], sugars[j])) < np.pi / 2
    return {
        Interaction(WATSON_CRICK if is_cis and a == b == "W" else OTHER_PAIR, x, y, a, b, is_cis)
        for x, y, a, b, is_cis in zip(i.tolist(), j.tolist(), *edges, cis.tolist(), strict=True)
        if "-" not in (a, b)
    }
