"""Parts of a target whose shape is known: the user's templates, and G-quadruplexes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.features.templates.hits import Hit
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import decode

#: The TM-score expected from a copy of the whole target with no letter in common, and with all.
_UNRELATED, _IDENTICAL = 0.4, 0.9
QUADRUPLEX = "G-quadruplex"


@dataclass(frozen=True, eq=False)
class RigidBody:
    """Residues that move only together, laid along the target."""

    name: str
    #: In Å; NaN where it has no residue or atom.
    coordinates: Float[np.ndarray, "res atom 3"]
    #: Its own letters, which a relative's need not share with the target.
    letters: Int[np.ndarray, " res"]
    #: Its own residue for each of the target's, or -1.
    mapping: Int[np.ndarray, " res"]
    #: The share of its residues that have the target's letter.
    identity: float

    @property
    def structure(self) -> Structure:
        return Structure.from_chains((decode(self.letters),), self.coordinates)

    @property
    def placed(self) -> Bool[np.ndarray, " res"]:
        """The residues that have a frame. One with a 5' hydroxyl has none."""
        return np.isfinite(self.structure.beads).all((1, 2))

    @property
    def is_template(self) -> bool:
        return self.name != QUADRUPLEX

    def as_hit(self) -> Hit:
        """As the networks and the ranking read a template."""
        score = self.placed.mean() * np.interp(self.identity, (0, 1), (_UNRELATED, _IDENTICAL))
        beads = self.structure.beads
        return Hit(self.name, -1, self.mapping, beads, self.letters, float(score), self.identity)


def in_one_body(
    bodies: Sequence[RigidBody], first: Int[np.ndarray, " pair"], second: Int[np.ndarray, " pair"]
) -> Bool[np.ndarray, " pair"]:
    together = np.zeros(len(first), dtype=bool)
    for placed in (body.placed for body in bodies):
        together |= placed[first] & placed[second]
    return together


def held_residues(bodies: Sequence[RigidBody], length: int) -> Bool[np.ndarray, " res"]:
    return np.any([np.zeros(length, dtype=bool), *(body.mapping >= 0 for body in bodies)], axis=0)
