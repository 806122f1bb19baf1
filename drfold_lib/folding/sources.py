"""Restraints from predicted geometry, from models, and from what holds for any RNA."""

import numpy as np
from jaxtyping import Float, Int
from scipy.special import ndtr

from drfold_lib.folding.knowledge import Distogram
from drfold_lib.folding.restraints import KNOTS, Bounds, EnergyTerms, Positions, Tables, bead_index
from drfold_lib.folding.rigid_bodies import RigidBody
from drfold_lib.networks.predictions import GeometryPrediction
from drfold_lib.structure.frames import C4, IDEAL_BEADS, Frames, N, P
from drfold_lib.structure.geometry import DIHEDRAL_BINS, DIHEDRALS, DISTANCES

#: C4'(i)-P(i+1) in Å.
_VIRTUAL_BOND = (3.7, 3.95)
#: Distances across a canonical pair in Å, and the slack that also fits a wobble.
_ACROSS_PAIR = {(N, N): 8.92, (C4, C4): 15.05, (C4, N): 12.04, (N, C4): 12.04}
_PAIR_SLACK = 0.1
#: Most FAPE terms for each residue and model.
_POSITIONS_PER_RESIDUE = 24
#: A pair is restrained if it is at least this likely to be in range.
_MIN_IN_RANGE = 0.6
#: Floors under the density for each Å and under a dihedral's probability, which bound the energies.
_DENSITY_FLOOR, _DIHEDRAL_FLOOR = 0.01 / (KNOTS + 5), 0.02
#: Densities are smoothed over this share of a bin's width.
_BLUR = 0.6


def geometry_restraints(
    geometry: GeometryPrediction, weight: float, dihedral_weight: float
) -> EnergyTerms:
    """The geometry potential (eq. 6). Distances may be in our bins or in the paper's."""
    i, j = geometry.pairs.T
    restraints = EnergyTerms()
    for name, distance in DISTANCES.items():
        probability = getattr(geometry, name)
        edges = distance.edges[: probability.shape[1] - 1]
        # One distance is enough to place residues that are far apart.
        far = distance.bead == C4 and edges[-1] > distance.limit
        reach = np.inf if far else distance.limit
        restraints += _distances(geometry.pairs, distance.bead, probability, edges, reach, weight)
    for name, dihedral in DIHEDRALS.items():
        probability = getattr(geometry, name)[:, :DIHEDRAL_BINS].astype(np.float32)
        near = probability.sum(1)
        kept = (near > _MIN_IN_RANGE) & (dihedral_weight > 0)
        energies = -np.log(
            probability[kept] + ((1 - near[kept, None]).clip(0) + _DIHEDRAL_FLOOR) / DIHEDRAL_BINS
        )
        energies = weight * dihedral_weight * (energies - energies.mean(1, keepdims=True))
        corners = (
            (i, dihedral.outer),
            (i, dihedral.inner),
            (j, dihedral.inner),
            (j, dihedral.outer),
        )
        beads = np.stack([bead_index(end[kept], kind) for end, kind in corners], axis=1)
        restraints.dihedrals.append(Tables.of(beads, energies))
    return restraints


def distogram_restraints(distogram: Distogram, weight: float) -> EnergyTerms:
    """Another predictor's distance maps, as a geometry potential."""
    restraints = EnergyTerms()
    for name, distance in DISTANCES.items():
        maps = getattr(distogram, name), distogram.edges
        restraints += _distances(distogram.pairs, distance.bead, *maps, distogram.edges[-1], weight)
    return restraints


def _distances(
    pairs: Int[np.ndarray, "pair 2"],
    bead: int,
    probability: Float[np.ndarray, "pair bin"],
    edges: Float[np.ndarray, " edge"],
    reach: float,
    weight: float,
) -> EnergyTerms:
    """Negative log-densities, for the pairs that may well be within `reach` Å."""
    probability = probability.astype(np.float32, copy=False)
    kept = probability[:, np.r_[edges, np.inf] <= reach].sum(1) > _MIN_IN_RANGE
    density = probability[kept] @ _density_kernel(edges)
    energies = -weight * np.log(density + _DENSITY_FLOOR)
    return EnergyTerms(distances=[Tables.of(bead_index(pairs[kept], bead), energies)])


def _density_kernel(edges: Float[np.ndarray, " edge"]) -> Float[np.ndarray, "bin knot"]:
    """From bin probabilities to a smooth density for each Å. It is level past the last edge."""
    lower, upper = np.r_[0, edges[:-1], 0][:, None], np.r_[edges, 1][:, None]
    blur = _BLUR * np.interp(KNOTS, edges[1:], np.diff(edges))
    place = np.minimum(KNOTS, (edges[-2] + edges[-1]) / 2)
    share = ndtr((upper - place) / blur) - ndtr((lower - place) / blur)
    share[-1] = 0
    return (share / (share.sum(0) * (upper - lower))).astype(np.float32)


def model_restraints(
    beads: Float[np.ndarray, "res 3 3"],
    trust: Float[np.ndarray, "res res"],
    rng: np.random.Generator,
) -> EnergyTerms:
    """FAPE towards a model (eq. 5), with `trust` as the weight of each pair.

    Each pair holds one bead, and a long RNA's pairs are thinned in proportion to their weight, so
    that the cost is linear in length.
    """
    trust = trust * (1 - np.eye(len(beads)))
    chance = np.minimum(_POSITIONS_PER_RESIDUE * trust / (trust.sum(1, keepdims=True) + 1e-9), 1)
    i, j = np.nonzero(rng.random(chance.shape) < chance)
    kind = (i + j) % 3
    frames = Frames.from_beads(beads)
    targets = np.einsum(
        "tab,ta->tb", frames.rotation[i], frames.beads[j, kind] - frames.translation[i]
    )
    return EnergyTerms(
        positions=[Positions(i, bead_index(j, kind), targets, trust[i, j] / chance[i, j])]
    )


def body_restraints(body: RigidBody, weight: float, rng: np.random.Generator) -> EnergyTerms:
    """FAPE among a rigid body's residues, with this `weight` in all for each."""
    placed = body.placed
    beads = np.where(placed[:, None, None], body.structure.beads, IDEAL_BEADS)
    return model_restraints(beads, np.outer(placed, placed) * weight / placed.sum(), rng)


def chain_restraints(links: Int[np.ndarray, "2 link"], weight: float) -> EnergyTerms:
    return _bounds(bead_index(links[0], C4), bead_index(links[1], P), *_VIRTUAL_BOND, weight)


def pair_restraints(
    partners: Int[np.ndarray, " res"], weight: Float[np.ndarray, " res"]
) -> EnergyTerms:
    i = np.flatnonzero(partners > np.arange(len(partners)))
    restraints = EnergyTerms()
    for (own, other), length in _ACROSS_PAIR.items():
        ends = bead_index(i, own), bead_index(partners[i], other)
        restraints += _bounds(*ends, length - _PAIR_SLACK, length + _PAIR_SLACK, weight[i])
    return restraints


def _bounds(first: np.ndarray, second: np.ndarray, *limits: float | np.ndarray) -> EnergyTerms:
    columns = (np.full(len(first), value, dtype=np.float64) for value in limits)
    return EnergyTerms(bounds=[Bounds(np.stack([first, second], axis=1), *columns)])
