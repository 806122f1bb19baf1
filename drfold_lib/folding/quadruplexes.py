"""G-quadruplexes as rigid stacks of tetrads on parallel strands, as RNA's nearly always are."""

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.folding.base_pairs import pair_geometry
from drfold_lib.folding.rigid_bodies import QUADRUPLEX, RigidBody
from drfold_lib.structure.frames import Frames
from drfold_lib.structure.nucleotides import ATOM_INDEX, BASE_ATOMS, LETTERS, UNKNOWN
from drfold_lib.targets.target import Restraint

_BASE = [ATOM_INDEX[name] for name in BASE_ATOMS["G"]]


def quadruplex(runs: Int[np.ndarray, "4 tetrad"], length: int) -> tuple[RigidBody, list[Restraint]]:
    """The stack and its pairs. `runs` are the residues of the four runs of G, from the 5' end.

    Each G gives its Watson-Crick edge to the Hoogsteen edge of the next run's. That order makes
    the propeller loops the shorter way round.
    """
    stack = _stack(runs.shape[1])
    coordinates = np.full((length, *stack.shape[2:]), np.nan)
    coordinates[runs.T] = stack
    mapping = np.full(length, -1)
    mapping[runs] = runs
    letters = np.where(mapping >= 0, LETTERS.index("G"), UNKNOWN)
    ends = np.c_[runs.ravel(), np.roll(runs, -1, axis=0).ravel()].tolist()
    body = RigidBody(QUADRUPLEX, coordinates, letters, mapping, 1.0)
    return body, [Restraint.base_pair(i, j, "cWH") for i, j in ends]


def _stack(count: int) -> Float[np.ndarray, "tetrad 4 atom 3"]:
    lower, upper = pair_geometry().tetrads
    screw = Frames.fit(lower[:, _BASE].reshape(-1, 3), upper[:, _BASE].reshape(-1, 3))
    tetrads = [lower, upper]
    while len(tetrads) < count:
        tetrads.append(screw.apply(tetrads[-1]))
    return np.array(tetrads)
