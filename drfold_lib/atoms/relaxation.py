"""Minimise the rebuild's energy, from soft to stiff."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.spatial import KDTree

from drfold_lib.atoms.blueprint import Blueprint
from drfold_lib.atoms.distances import atom_bounds
from drfold_lib.atoms.energy import (
    Fragments,
    Positions,
    repulsion_energy,
    shape_energy,
    tether_energy,
)
from drfold_lib.atoms.neighbours import NeighbourList
from drfold_lib.folding import lbfgs
from drfold_lib.folding.restraints import Bounds
from drfold_lib.folding.terms import bound_energy
from drfold_lib.structure.nucleotides import ATOM_NAMES
from drfold_lib.targets.target import Restraint


class Stage(NamedTuple):
    """Weights of rigid fragments and of repulsion, in Å⁻², and the most L-BFGS steps."""

    stiffness: float
    repulsion: float
    steps: int


#: Without repulsion, bases pass through each other to their places.
GHOST = Stage(8.0, 0.0, 15)
STAGES = (Stage(20.0, 2.0, 25), Stage(100.0, 12.0, 20), Stage(500.0, 40.0, 25))
#: For tangles. Strands that are no longer tethered pass through each other and untie.
FORCEFUL_STAGES = (
    Stage(8.0, 0.0, 30),
    Stage(20.0, 2.0, 80),
    Stage(100.0, 15.0, 80),
    Stage(900.0, 100.0, 120),
)
#: A stage ends early once a step gains less than this for each residue.
_TOLERANCE = 2e-3
#: The RMSD in Å past which a flexible fragment's force levels off. Rigid ones never do.
_GIVE, _NO_GIVE = 0.5, 1e3
#: No given atom is taken to be more exact than this, in Å.
_MIN_NOISE = 0.25
#: Of each atom's tether. C4' is held firmly, so that a residue turns about it and the fold stays.
_TETHER_WEIGHTS = np.where(np.array(ATOM_NAMES) == "C4'", 6.0, 0.6)
#: Of the tether on each atom of a residue whose shape is known, as a template's or a tetrad's.
_HELD_WEIGHT = 10.0
#: A suite that is let go altogether can twist until its O2' is caught between phosphate oxygens.
_MIN_SUITE_TRUST = 0.25
#: In Å: a rigid fragment with this RMSD, or two atoms that overlap by this much, are strained.
_MAX_STRAIN, _MAX_OVERLAP = 0.07, 0.7
#: Of the user's distances. They yield with the rest when only that makes a model sound.
_DISTANCE_WEIGHT = 160.0
#: In Å: a base pair with this RMSD is open.
_MAX_PAIR_STRAIN = 0.5
#: In Å: residues whose centres are further apart do not touch, even after one has moved a little.
_REACH = 14.0


class Field(NamedTuple):
    """The shapes and tethers that hold a set of atoms."""

    rigid: Fragments
    flexible: Fragments
    weights: Float[np.ndarray, " flexible"]
    #: The arguments of `tether_energy`.
    tethers: tuple[np.ndarray, np.ndarray, np.ndarray, float]
    #: The atoms that only push and pull on the others.
    frozen: Int[np.ndarray, " atom"]


class Relaxation:
    """A blueprint's energy, with tethers to the atoms that were given."""

    def __init__(
        self,
        blueprint: Blueprint,
        given: Float[np.ndarray, "res atom 3"],
        noise: float,
        restraints: Sequence[Restraint] = (),
        absent: Bool[np.ndarray, "res atom"] | None = None,
        held: Bool[np.ndarray, " res"] | None = None,
    ) -> None:
        self._absent = np.zeros_like(blueprint.mask) if absent is None else absent
        self._blueprint, self._restraints = blueprint, restraints
        self._residue = np.nonzero(blueprint.mask)[0]
        self._rigid = blueprint.rigid_fragments()
        self._flexible, self._weights = blueprint.flexible_fragments()
        self._suites = int(blueprint.links.sum())
        self._pairs = slice(self._suites, self._suites + blueprint.pair_count)
        self._neighbours = NeighbourList(
            blueprint.letters, blueprint.links, absent, blueprint.circular
        )
        tethered = np.isfinite(given[..., 0]) & blueprint.mask
        self._tethered, self._anchors = blueprint.index[tethered], given[tethered]
        self._spread = float(np.hypot(noise, _MIN_NOISE))
        self._tethers = _TETHER_WEIGHTS[np.nonzero(tethered)[1]] / (2 * self._spread**2)
        if held is not None:
            self._tethers[held[np.nonzero(tethered)[0]]] = _HELD_WEIGHT
        #: From 1 down: how firmly each residue is held to its given place and its flexible shapes.
        self.trust = np.ones(len(blueprint.letters))

    def run(
        self, x: Positions, stages: Sequence[Stage], moving: Bool[np.ndarray, " res"] | None = None
    ) -> Positions:
        """The atoms after minimisation from `x`. If only some residues are `moving`, the work is
        done on them and on the residues that they can feel."""
        blueprint, x, trust = self._blueprint, x.copy(), self.trust[self._residue]
        moving = np.ones(len(self.trust), bool) if moving is None else moving
        region = moving if moving.all() else self._felt_by(x, moving)
        inside, rows = region[self._residue], np.flatnonzero(region)
        index, frozen = inside.cumsum() - 1, np.flatnonzero(~moving[self._residue[inside]])
        least = np.minimum.reduceat(trust[self._flexible.atoms], self._flexible.starts[:-1])
        least[: self._suites] = np.maximum(least[: self._suites], _MIN_SUITE_TRUST)
        # Pairs yield only when the whole model does, since most strain has another way out.
        least[self._pairs] = self.trust.max()
        (rigid, _), (flexible, kept) = self._rigid.within(inside), self._flexible.within(inside)
        held = inside[self._tethered]
        tethers = (trust[self._tethered] * self._tethers)[held]
        field = Field(
            rigid,
            flexible,
            (self._weights * np.sqrt(least))[kept],
            (index[self._tethered[held]], self._anchors[held], tethers, 2 * self._spread),
            frozen,
        )
        links = (np.diff(rows) == 1) & blueprint.links[rows[:-1]]
        neighbours = self._neighbours
        if not region.all():
            neighbours = NeighbourList(blueprint.letters[rows], links, self._absent[rows])
        tolerance = _TOLERANCE * moving.sum() * self.trust.min()
        for stage in stages:
            bounds = None
            if self._restraints:
                weight = _DISTANCE_WEIGHT * self.trust.max() ** 2
                pairs, *limits = atom_bounds(self._restraints, blueprint, x, weight)
                bounds = Bounds(index[pairs].astype(np.int32), *limits)
            objective = _objective(field, stage, neighbours, bounds)
            relaxed, _ = lbfgs.minimise(objective, x[inside].ravel(), stage.steps, tolerance, 1.0)
            x[inside] = relaxed.reshape(-1, 3)
        return x

    def around(
        self, x: Positions, residues: Bool[np.ndarray, " res"], radius: float
    ) -> Bool[np.ndarray, " res"]:
        """These residues, and those whose centres are within `radius` Å of one of theirs."""
        sizes = self._blueprint.mask.sum(1)
        centres = np.add.reduceat(x, sizes.cumsum() - sizes) / sizes[:, None]
        return KDTree(centres[residues]).query(centres)[0] < radius

    def _felt_by(self, x: Positions, moving: Bool[np.ndarray, " res"]) -> Bool[np.ndarray, " res"]:
        felt = self.around(x, moving, _REACH)
        for starts, atoms, _ in (self._rigid, self._flexible):
            owner = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
            felt[self._residue[atoms[np.isin(owner, owner[moving[self._residue[atoms]]])]]] = True
        for each in self._restraints:
            felt[[each.first, each.second]] = True
        return felt

    def strained(self, x: Positions) -> Bool[np.ndarray, " res"]:
        """The residues that are bent out of shape, pressed into others or left unpaired."""
        bent = _misshapen(x, self._rigid, slice(None), _MAX_STRAIN)
        unpaired = _misshapen(x, self._flexible, self._pairs, _MAX_PAIR_STRAIN)
        pairs, contacts = self._neighbours.at(x)
        overlaps = contacts - np.linalg.norm(x[pairs[:, 0]] - x[pairs[:, 1]], axis=-1)
        atoms = np.r_[bent, unpaired, pairs[overlaps > _MAX_OVERLAP].ravel()]
        return np.bincount(self._residue[atoms], minlength=len(self.trust)) > 0


def _objective(
    field: Field, stage: Stage, neighbours: NeighbourList, bounds: Bounds | None
) -> lbfgs.Objective:
    stiffness = np.full(len(field.rigid.starts) - 1, stage.stiffness)
    unread = np.zeros(len(stiffness) + len(field.weights))

    def objective(flat: lbfgs.Vector) -> tuple[float, lbfgs.Vector]:
        x, gradient = flat.reshape(-1, 3), np.zeros((len(flat) // 3, 3))
        energy = shape_energy(x, gradient, field.rigid, stiffness, _NO_GIVE, unread)
        energy += shape_energy(x, gradient, field.flexible, field.weights, _GIVE, unread)
        energy += tether_energy(x, gradient, *field.tethers)
        if bounds is not None:
            energy += bound_energy(bounds, x, gradient)
        if stage.repulsion:
            energy += repulsion_energy(x, gradient, *neighbours.at(x), stage.repulsion)
        if len(field.frozen):
            gradient[field.frozen] = 0.0
        return energy, gradient.ravel()

    return objective


def _misshapen(
    x: Positions, fragments: Fragments, among: slice, limit: float
) -> Int[np.ndarray, " atom"]:
    """The atoms of those fragments whose RMSD from their shape is over `limit` Å."""
    weights, strains = np.zeros((2, len(fragments.starts) - 1))
    shape_energy(x, np.zeros_like(x), fragments, weights, _NO_GIVE, strains)
    over = np.zeros(len(strains), bool)
    over[among] = strains[among] > limit
    return fragments.atoms[np.repeat(over, np.diff(fragments.starts))]
