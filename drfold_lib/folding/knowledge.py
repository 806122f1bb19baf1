"""What is known about a target besides the networks' predictions. Residues count from 0."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.features.templates.hits import Hit
from drfold_lib.folding.rigid_bodies import RigidBody
from drfold_lib.targets.target import Restraint

#: In Å.
_TOUCHING = 14.0


@dataclass(frozen=True, eq=False)
class ExternalModel:
    """Another predictor's model, laid along the target."""

    name: str
    #: P, C4' and N in Å; NaN where absent.
    beads: Float[np.ndarray, "res 3 3"]


@dataclass(frozen=True, eq=False)
class Distogram:
    """Another predictor's bin probabilities for pairs i < j: below, between and beyond `edges`."""

    pairs: Int[np.ndarray, "pair 2"]
    #: In Å.
    edges: Float[np.ndarray, " edge"]
    pp: Float[np.ndarray, "pair edge+1"]
    cc: Float[np.ndarray, "pair edge+1"]
    nn: Float[np.ndarray, "pair edge+1"]


@dataclass(frozen=True, eq=False)
class Knowledge:
    #: Each residue's partner in the user's secondary structure, or -1.
    partners: Int[np.ndarray, " res"] | None = None
    hits: Sequence[Hit] = ()
    restraints: Sequence[Restraint] = ()
    models: Sequence[ExternalModel] = ()
    distograms: Sequence[Distogram] = ()
    #: Contact probabilities predicted from an alignment.
    contacts: Float[np.ndarray, "res res"] | None = None
    #: The pairs that are not canonical, each with its class.
    pairs: Sequence[Restraint] = ()
    bodies: Sequence[RigidBody] = ()
    #: Whether the last residue is bonded to the first.
    circular: bool = False


def touching(restraints: Sequence[Restraint]) -> list[tuple[int, int]]:
    """The pairs of residues that are held close enough for the networks to read as contacts."""
    return [(s.first, s.second) for s in restraints if s.high <= _TOUCHING and s.weight >= 1]
