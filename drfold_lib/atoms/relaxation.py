"""Minimise the rebuild's energy, from soft to stiff."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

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
from drfold_lib.folding.terms import bound_energy
from drfold_lib.structure.nucleotides import ATOM_NAMES
from drfold_lib.targets.target import Restraint


class Stage(NamedTuple):
    """Weights of rigid fragments and of repulsion, in Å⁻², and the most L-BFGS steps."""

    stiffness: float
    repulsion: float
    steps: int


#: Without repulsion, bases pass through each other to their places.
GHOST = Stage(8.0, 0.0, 30)
STAGES = (Stage(20.0, 2.0, 50), Stage(100.0, 12.0, 50), Stage(500.0, 40.0, 60))
#: For tangles. Strands that are no longer tethered pass through each other and untie.
FORCEFUL_STAGES = (GHOST, Stage(20.0, 2.0, 80), Stage(100.0, 15.0, 80), Stage(900.0, 100.0, 120))
#: A stage ends early once a step gains less than this for each residue.
_TOLERANCE = 2e-3
#: The RMSD in Å past which a flexible fragment's force levels off. Rigid ones never do.
_GIVE, _NO_GIVE = 0.5, 1e3
#: No given atom is taken to be more exact than this, in Å.
_MIN_NOISE = 0.25
#: Of each atom's tether. C4' is held firmly, so that a residue turns about it and the fold stays.
_TETHER_WEIGHTS = np.where(np.array(ATOM_NAMES) == "C4'", 6.0, 0.6)
#: A suite that is let go altogether can twist until its O2' is caught between phosphate oxygens.
_MIN_SUITE_TRUST = 0.25
#: In Å: a rigid fragment with this RMSD, or two atoms that overlap by this much, are strained.
_MAX_STRAIN, _MAX_OVERLAP = 0.07, 0.7
#: Of the user's distances. They yield with the rest when only that makes a model sound.
_DISTANCE_WEIGHT = 40.0
#: In Å: a base pair with this RMSD is open.
_MAX_PAIR_STRAIN = 0.5


class Relaxation:
    """A blueprint's energy, with tethers to the atoms that were given."""

    def __init__(
        self,
        blueprint: Blueprint,
        given: Float[np.ndarray, "res atom 3"],
        noise: float,
        restraints: Sequence[Restraint] = (),
        absent: Bool[np.ndarray, "res atom"] | None = None,
    ) -> None:
        self._blueprint, self._restraints = blueprint, restraints
        self._residue = np.nonzero(blueprint.mask)[0]
        self._rigid = blueprint.rigid_fragments()
        self._flexible, self._weights = blueprint.flexible_fragments()
        self._suites = int(blueprint.links.sum())
        self._pairs = slice(self._suites, self._suites + (blueprint.partners >= 0).sum() // 2)
        self._neighbours = NeighbourList(blueprint.letters, blueprint.links, absent)
        tethered = np.isfinite(given[..., 0]) & blueprint.mask
        self._tethered, self._anchors = blueprint.index[tethered], given[tethered]
        self._spread = float(np.hypot(noise, _MIN_NOISE))
        self._tethers = _TETHER_WEIGHTS[np.nonzero(tethered)[1]] / (2 * self._spread**2)
        #: From 1 down: how firmly each residue is held to its given place and its flexible shapes.
        self.trust = np.ones(len(blueprint.letters))

    def run(self, x: Positions, stage: Stage) -> Positions:
        """The atoms after one stage of minimisation from `x`."""
        trust = self.trust[self._residue]
        stiffness = np.full(len(self._rigid.starts) - 1, stage.stiffness)
        least = np.minimum.reduceat(trust[self._flexible.atoms], self._flexible.starts[:-1])
        least[: self._suites] = np.maximum(least[: self._suites], _MIN_SUITE_TRUST)
        # Pairs yield only when the whole model does, since most strain has another way out.
        least[self._pairs] = self.trust.max()
        weights, unread = self._weights * np.sqrt(least), np.zeros(len(stiffness) + len(least))
        tethers = trust[self._tethered] * self._tethers
        bounds = None
        if self._restraints:
            weight = _DISTANCE_WEIGHT * self.trust.max() ** 2
            bounds = atom_bounds(self._restraints, self._blueprint, x, weight)

        def objective(flat: lbfgs.Vector) -> tuple[float, lbfgs.Vector]:
            x, gradient = flat.reshape(-1, 3), np.zeros((len(trust), 3))
            energy = shape_energy(x, gradient, self._rigid, stiffness, _NO_GIVE, unread)
            energy += shape_energy(x, gradient, self._flexible, weights, _GIVE, unread)
            energy += tether_energy(
                x, gradient, self._tethered, self._anchors, tethers, 2 * self._spread
            )
            if bounds is not None:
                energy += bound_energy(bounds, x, gradient)
            if stage.repulsion:
                energy += repulsion_energy(x, gradient, *self._neighbours.at(x), stage.repulsion)
            return energy, gradient.ravel()

        tolerance = _TOLERANCE * len(self.trust) * self.trust.min()
        return lbfgs.minimise(objective, x.ravel(), stage.steps, tolerance, 1.0)[0].reshape(-1, 3)

    def strained(self, x: Positions) -> Bool[np.ndarray, " res"]:
        """The residues that are bent out of shape, pressed into others or left unpaired."""
        bent = _misshapen(x, self._rigid, slice(None), _MAX_STRAIN)
        unpaired = _misshapen(x, self._flexible, self._pairs, _MAX_PAIR_STRAIN)
        pairs, contacts = self._neighbours.at(x)
        overlaps = contacts - np.linalg.norm(x[pairs[:, 0]] - x[pairs[:, 1]], axis=-1)
        atoms = np.r_[bent, unpaired, pairs[overlaps > _MAX_OVERLAP].ravel()]
        return np.bincount(self._residue[atoms], minlength=len(self.trust)) > 0


def _misshapen(
    x: Positions, fragments: Fragments, among: slice, limit: float
) -> Int[np.ndarray, " atom"]:
    """The atoms of those fragments whose RMSD from their shape is over `limit` Å."""
    weights, strains = np.zeros((2, len(fragments.starts) - 1))
    shape_energy(x, np.zeros_like(x), fragments, weights, _NO_GIVE, strains)
    over = np.zeros(len(strains), bool)
    over[among] = strains[among] > limit
    return fragments.atoms[np.repeat(over, np.diff(fragments.starts))]
