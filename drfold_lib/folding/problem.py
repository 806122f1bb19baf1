"""One target's restraints, and the way from a start to a fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.folding import sources
from drfold_lib.folding.base_pairs import MIN_LOOP, are_formed, class_restraints, too_close
from drfold_lib.folding.confidence import aligned_error
from drfold_lib.folding.consensus import contact_restraints, mean_geometry
from drfold_lib.folding.distance_restraints import distance_bounds, share_missed
from drfold_lib.folding.guides import fill_gaps
from drfold_lib.folding.knowledge import Knowledge
from drfold_lib.folding.potential import Potential, to_variables
from drfold_lib.folding.restraints import EnergyTerms
from drfold_lib.folding.rigid_bodies import held_residues, in_one_body
from drfold_lib.folding.settings import FoldSettings
from drfold_lib.folding.terms import CLASH_POINTS
from drfold_lib.folding.unpaired import unpairing_restraints
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction, likely_pairs
from drfold_lib.parallel import side_by_side
from drfold_lib.structure.frames import C4, Frames, N, P
from drfold_lib.structure.neighbours import close_pairs
from drfold_lib.structure.nucleotides import chain_index, encode
from drfold_lib.structure.pairs import pair_deviations
from drfold_lib.targets.target import Restraint

#: The origins of the fold that follows all templates, and of that which external models agree on.
CONSENSUS, AGREED = "consensus", "agreed"
#: Weights beside the geometry potential's 1, chosen on the validation set. The end-to-end term's is
#: for an expected error of 1 Å. A forced pair is the user's, or a rival that a fold must try.
_E2E, _LINK, _CLASH, _LIKELY_PAIR, _FORCED_PAIR = 1.0, 100.0, 2.0, 3.0, 10.0
#: The strength of all but the predictions in the first round, and in those that overrule them.
_LOOSE, _OVERRULING = 0.1, (2.0, 6.0, 20.0, 60.0)
#: N-N across a pair and C4'-P along the chain, in Å.
_CRUSHED_PAIR, _OPEN_PAIR, _BROKEN_LINK = 7.5, 10.0, 5.5
#: In Å: how near a loop comes to a rigid body that it is caught in, and how far it is drawn out.
_CRUSHED, _DRAWN = 3.3, 10.0
_SHORT_LOOP = 8
#: For each residue of a rigid body.
_BODY = 200.0
#: A pair that is this many spreads from its shape has not formed.
_OPEN_SPREADS = 3.0


@dataclass(frozen=True, eq=False)
class Fold:
    frames: Frames
    partners: Int[np.ndarray, " res"]
    origin: str


class Problem:
    def __init__(
        self,
        chains: tuple[str, ...],
        members: list[FramePrediction],
        geometries: list[GeometryPrediction],
        knowledge: Knowledge,
        settings: FoldSettings,
        seed: int,
    ) -> None:
        self.sequence, self.chain, self.settings = "".join(chains), chain_index(chains), settings
        self.chains = chains
        self.letters, self.rng = encode(self.sequence), np.random.default_rng(seed)
        self.known = (
            np.full(len(self.chain), -1) if knowledge.partners is None else knowledge.partners
        )
        #: The user's pairs, less those that would close a loop of no room.
        self.forced = np.where(too_close(self.known, self.chain), -1, self.known)
        self.given, self.pairs, self.bodies = (
            knowledge.restraints,
            knowledge.pairs,
            knowledge.bodies,
        )
        bonded = np.flatnonzero(np.r_[np.diff(self.chain) == 0, knowledge.circular])
        #: Each residue that is bonded to a next one, and that one.
        self.links = np.array([bonded, (bonded + 1) % len(self.chain)])
        self.geometry = mean_geometry(geometries)
        i, j = self.geometry.pairs.T
        no_loop = knowledge.circular & (len(self.chain) - (j - i) <= MIN_LOOP)
        self.geometry.pairing[in_one_body(self.bodies, i, j) | no_loop] = 0
        self.partners, self.probability = likely_pairs(self.geometry, self.letters, self.known)
        self.error = aligned_error(members)
        self.restraints = [
            *knowledge.restraints,
            *contact_restraints(knowledge.contacts, self.partners),
        ]
        #: From the user's files of another predictor's distances.
        self.distogram_terms = EnergyTerms()
        for distogram in knowledge.distograms:
            self.distogram_terms += sources.distogram_restraints(distogram, settings.outside_weight)
        self.network_terms = self.geometry_restraints() + self.distogram_terms
        for member in members if settings.e2e_weight else ():
            trust = _E2E * settings.e2e_weight / len(members) / member.error.astype(float) ** 2
            self.network_terms += sources.model_restraints(member.beads, trust, self.rng)
        self.body_terms = EnergyTerms()
        for body in self.bodies:
            self.body_terms += sources.body_restraints(body, _BODY, self.rng)

    def geometry_restraints(self, among: Bool[np.ndarray, "res res"] | None = None) -> EnergyTerms:
        """The geometry potential, on all its pairs or on some."""
        geometry, settings = self.geometry, self.settings
        if not settings.geometry_weight:
            return EnergyTerms()
        if among is not None:
            kept = among[*geometry.pairs.T]
            geometry = GeometryPrediction(*(values[kept] for values in vars(geometry).values()))
        return sources.geometry_restraints(
            geometry, settings.geometry_weight, settings.dihedral_weight
        )

    def solve(
        self,
        origin: str,
        start: Float[np.ndarray, "res 3 3"],
        extra: EnergyTerms | None = None,
        partners: Int[np.ndarray, " res"] | None = None,
        guesses: Sequence[Restraint] = (),
        predicted: bool = True,
    ) -> Fold:
        """Minimise while strands may still pass through each other, and then in earnest.

        Where the predictions still keep the fold from what the user gave, they are overruled.
        Without `predicted`, the networks have no say but through `extra`.
        """
        partners = self.partners if partners is None else partners
        frames = Frames.from_beads(self._grafted(start.astype(float)))
        restraints = [*(self.restraints if predicted else self.given), *guesses]
        predictions = self.network_terms if predicted else self.distogram_terms
        predictions += extra or EnergyTerms()
        weight = np.where(partners == self.partners, _LIKELY_PAIR * self.probability, _FORCED_PAIR)
        weight = weight if predicted else np.full(len(partners), _LIKELY_PAIR)
        for strength in (_LOOSE, 1.0, *_OVERRULING):
            forbidden = unpairing_restraints(self.known, self.letters, frames, self.pairs)
            if strength == _OVERRULING[0] and (freed := self._drawn_out(frames)):
                frames = freed
            elif strength > 1 and not forbidden and self._satisfied(frames):
                break
            restraints += [each for each in forbidden if each not in restraints]
            potential = self._potential(frames, restraints, partners, weight, strength, predictions)
            frames, _ = potential.minimise(frames, self.settings.steps // 2)
        return Fold(frames, self._without_refused(partners, frames), origin)

    def energy(self, fold: Fold) -> float:
        """Under the restraints that all of the target's folds share."""
        pairs = self.partners, _LIKELY_PAIR * self.probability
        potential = self._potential(fold.frames, self.restraints, *pairs, 1.0, self.network_terms)
        return potential(to_variables(fold.frames))[0]

    def _grafted(self, beads: Float[np.ndarray, "res 3 3"]) -> Float[np.ndarray, "res 3 3"]:
        """`beads` with each rigid body in its own shape, and the rest moved along with it."""
        shapes = [(body.structure.beads, body.placed) for body in self.bodies]
        for shape, _ in shapes:
            beads = fill_gaps(shape, beads, self.error)
        for shape, placed in shapes[:-1]:
            own = shape[placed].reshape(-1, 3)
            beads[placed] = Frames.fit(own, beads[placed].reshape(-1, 3)).apply(shape[placed])
        return beads

    def _without_refused(
        self, partners: Int[np.ndarray, " res"], frames: Frames
    ) -> Int[np.ndarray, " res"]:
        """Less the predicted pairs that a rigid body kept open, which the rebuild would force."""
        held = held_residues(self.bodies, len(partners))
        is_open = pair_deviations(frames.beads, np.arange(len(partners)), partners) > _OPEN_SPREADS
        return np.where((held | held[partners]) & is_open & (self.known < 0), -1, partners)

    def _satisfied(self, frames: Frames) -> bool:
        """Whether the user's pairs and distances hold, in an unbroken chain."""
        beads, paired = frames.beads, np.flatnonzero(self.forced >= 0)
        across = np.linalg.norm(beads[paired, N] - beads[self.forced[paired], N], axis=-1)
        links = np.linalg.norm(beads[self.links[0], C4] - beads[self.links[1], P], axis=-1)
        missed = share_missed(self.given, self.sequence, frames)
        unpaired = (across < _CRUSHED_PAIR) | (across > _OPEN_PAIR)
        broken = missed or unpaired.any() or (links > _BROKEN_LINK).any()
        return not broken and are_formed(self.pairs, self.letters, frames)

    def _drawn_out(self, frames: Frames) -> Frames | None:
        """With each short loop that is caught in a rigid body moved well outside it, if any is."""
        held = held_residues(self.bodies, len(self.chain))
        if held.all() or not held.any():
            return None
        points, own = frames.apply(CLASH_POINTS).reshape(-1, 3), np.arange(len(held)).repeat(4)
        i, j = own[close_pairs(points, _CRUSHED)].T
        crushed = (np.abs(i - j) > 1) & (held[i] != held[j])
        loop = np.where(held, -1, held.cumsum())
        caught = np.setdiff1d(loop[np.r_[i[crushed], j[crushed]]], -1)
        moved = frames.translation.copy()
        for rows in (np.flatnonzero(loop == each) for each in caught):
            if len(rows) <= _SHORT_LOOP:
                ends = moved[[max(rows[0] - 1, 0), min(rows[-1] + 1, len(held) - 1)]]
                outward = ends.mean(0) - moved[held].mean(0)
                line = np.linspace(ends[0], ends[1], len(rows) + 2)[1:-1]
                moved[rows] = line + _DRAWN * outward / (np.linalg.norm(outward) + 1e-9)
        return Frames(frames.rotation, moved) if (moved != frames.translation).any() else None

    def _potential(
        self,
        near: Frames,
        restraints: list[Restraint],
        partners: Int[np.ndarray, " res"],
        weight: Float[np.ndarray, " res"],
        strength: float,
        predictions: EnergyTerms,
    ) -> Potential:
        """`weight` is that of each residue's pair. `strength` multiplies all but `predictions`."""
        bounds = distance_bounds(restraints, self.sequence, near, strength)
        bounds += class_restraints(self.pairs, self.letters, near, strength)
        bounds += self.body_terms.scaled(max(strength, 1.0))
        strength *= self.settings.physics_weight
        weight = np.where(self.known >= 0, _FORCED_PAIR * (self.forced >= 0), weight)
        chain = sources.chain_restraints(self.links, strength * _LINK)
        pairs = sources.pair_restraints(partners, strength * weight)
        return Potential(predictions + bounds + chain + pairs, strength * _CLASH)


def fold_ensemble(problem: Problem, frames: list[FramePrediction], processes: int = 1) -> Fold:
    """The paper's procedure: minimise from each end-to-end model, and keep the lowest energy."""
    starts = (partial(problem.solve, f"e2e_{k}", member.beads) for k, member in enumerate(frames))
    return min(side_by_side(starts, processes), key=problem.energy)
