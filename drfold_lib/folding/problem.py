"""One target's restraints, and the way from a start to a fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.folding import sources
from drfold_lib.folding.consensus import contact_separations, mean_geometry
from drfold_lib.folding.knowledge import Knowledge, Separation
from drfold_lib.folding.potential import Potential, to_variables
from drfold_lib.folding.restraints import Restraints
from drfold_lib.folding.separations import separation_restraints
from drfold_lib.folding.settings import FoldSettings
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction, likely_pairs
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.nucleotides import chain_index, encode

#: The origin of the fold that follows all templates and outside models.
CONSENSUS = "consensus"
#: Weights beside the geometry potential's 1, chosen on the validation set. The end-to-end term's is
#: for an expected error of 1 Å. A forced pair is the user's, or a rival that a fold must try.
_E2E, _LINK, _CLASH, _LIKELY_PAIR, _FORCED_PAIR = 1.0, 10.0, 2.0, 3.0, 30.0
#: The strength of the chain, pair and clash terms in the first round.
_LOOSE = 0.1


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
        self.letters, self.rng = encode(self.sequence), np.random.default_rng(seed)
        self.known = (
            np.full(len(self.chain), -1) if knowledge.partners is None else knowledge.partners
        )
        self.geometry = mean_geometry(geometries)
        self.partners, self.probability = likely_pairs(self.geometry, self.letters, self.known)
        #: The ensemble's expected error in Å for each pair.
        self.error: Float[np.ndarray, "res res"] = np.stack(
            [member.error for member in members]
        ).mean(0, dtype=np.float32)
        self.separations = [
            *knowledge.separations,
            *contact_separations(knowledge.contacts, self.partners),
        ]
        self.learnt = Restraints()
        if settings.geometry_weight:
            self.learnt += sources.geometry_restraints(
                self.geometry, settings.geometry_weight, settings.dihedral_weight
            )
        for outside in knowledge.distances:
            self.learnt += sources.outside_restraints(outside, settings.outside_weight)
        for member in members if settings.e2e_weight else ():
            trust = _E2E * settings.e2e_weight / len(members) / member.error.astype(float) ** 2
            self.learnt += sources.model_restraints(member.beads, trust, self.rng)

    def solve(
        self,
        origin: str,
        start: Float[np.ndarray, "res 3 3"],
        extra: Restraints | None = None,
        partners: Int[np.ndarray, " res"] | None = None,
        guesses: Sequence[Separation] = (),
    ) -> Fold:
        """Minimise while strands may still pass through each other, and then in earnest."""
        partners = self.partners if partners is None else partners
        frames, separations = Frames.from_beads(start.astype(float)), [*self.separations, *guesses]
        # The bounds for atoms hold near one model only, so they get a round to settle.
        for strength in (_LOOSE, 1.0, 1.0) if self.separations else (_LOOSE, 1.0):
            bounds = separation_restraints(separations, self.sequence, frames)
            potential = self._potential(bounds + (extra or Restraints()), partners, strength)
            frames, _ = potential.minimise(frames, self.settings.steps // 2)
        return Fold(frames, partners, origin)

    def energy(self, fold: Fold) -> float:
        """Under the restraints that all of the target's folds share."""
        bounds = separation_restraints(self.separations, self.sequence, fold.frames)
        return self._potential(bounds, self.partners, 1.0)(to_variables(fold.frames))[0]

    def _potential(
        self, extra: Restraints, partners: Int[np.ndarray, " res"], strength: float
    ) -> Potential:
        strength *= self.settings.physics_weight
        weight = np.where(partners == self.partners, _LIKELY_PAIR * self.probability, _FORCED_PAIR)
        weight[self.known >= 0] = _FORCED_PAIR
        chain = sources.chain_restraints(self.chain, strength * _LINK)
        pairs = sources.pair_restraints(partners, strength * weight)
        return Potential(self.learnt + extra + chain + pairs, strength * _CLASH)
