"""The atoms of rigid bodies and of non-canonical pairs, for the rebuild of a folded model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.atoms import skeleton as sk
from drfold_lib.atoms.fitting import fit_known
from drfold_lib.folding.base_pairs import pair_geometry, pair_types
from drfold_lib.folding.rigid_bodies import RigidBody
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.model import Structure
from drfold_lib.structure.nucleotides import LETTERS, UNKNOWN, encode
from drfold_lib.targets.target import Restraint


class PairShapes(NamedTuple):
    residues: Int[np.ndarray, "pair 2"]
    #: C1' and the three points of the base; NaN elsewhere.
    skeletons: Float[np.ndarray, "pair 2 point 3"]


NO_PAIRS = PairShapes(np.zeros((0, 2), dtype=int), np.zeros((0, 2, sk.SIZE, 3)))


def pair_shapes(rows: Sequence[Restraint], model: Structure) -> PairShapes:
    """The shape of each row's class. A row with none gets the one that folding gave it."""
    if not rows:
        return NO_PAIRS
    skeletons = np.full((len(rows), 2, sk.SIZE, 3), np.nan)
    types = pair_types(rows, encode(model.sequence), Frames.from_beads(model.beads))
    skeletons[:, :, sk.points("C1'", "N", "CA", "CB")] = pair_geometry().bases[types]
    return PairShapes(np.array([row[:2] for row in rows]), skeletons)


def with_body_atoms(model: Structure, bodies: Sequence[RigidBody]) -> Structure:
    """A coarse model with each body's own atoms, where it lies. A mutated base has three."""
    coordinates, letters = model.coordinates.copy(), encode(model.sequence)
    for body in reversed(bodies):
        own = body.structure.beads
        motion = fit_known(own.reshape(-1, 3), model.beads.reshape(-1, 3))
        rows = np.flatnonzero((body.mapping >= 0) & (letters != UNKNOWN))
        its_letters = np.minimum(body.letters[rows], LETTERS.index("U"))
        skeletons = motion.apply(sk.skeletons(body.coordinates[rows], its_letters))
        slots = rows[:, None], sk.SLOTS[letters[rows]]
        coordinates[slots] = np.where(np.isnan(skeletons), coordinates[slots], skeletons)
        same = rows[body.letters[rows] == letters[rows]]
        coordinates[same] = motion.apply(body.coordinates[same])
    return replace(model, coordinates=coordinates)
