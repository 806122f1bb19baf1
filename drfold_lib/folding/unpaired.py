"""Keeping the residues that the user holds unpaired out of every base pair."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

from drfold_lib.structure.frames import Frames
from drfold_lib.structure.nucleotides import CAN_PAIR, HELD_UNPAIRED, UNKNOWN
from drfold_lib.structure.pairs import pair_deviations
from drfold_lib.targets.target import Restraint

#: Two residues within this many spreads of a pair's shape may be one after the rebuild.
_NEARLY_PAIRED = 4.0
#: In Å. The C1' atoms of a canonical pair are 10.5 Å apart.
_PARTED, _FAR = 12.0, 1e4


def unpairing_restraints(
    known: Int[np.ndarray, " res"],
    letters: Int[np.ndarray, " res"],
    model: Frames,
    pairs: Sequence[Restraint],
) -> list[Restraint]:
    """A least distance for each pair that `model` makes, or nearly, with a residue held unpaired.

    The networks expect any likely stem, so to leave its pairs out does not open it. The
    given non-canonical `pairs` stay.
    """
    held, unknown = known == HELD_UNPAIRED, letters == UNKNOWN
    if not held.any():
        return []
    possible = CAN_PAIR[letters[:, None], letters] | unknown[:, None] | unknown
    for row in pairs:
        possible[row.first, row.second] = possible[row.second, row.first] = False
    i, j = np.nonzero(np.triu(possible & (held[:, None] | held), 1))
    near = pair_deviations(model.beads, i, j) < _NEARLY_PAIRED
    return [Restraint(a, b, _PARTED, _FAR, "C1'", "C1'") for a, b in np.c_[i, j][near].tolist()]
