"""New RNAs from known ones: what a helix leads to in one is swapped for a branch of another.

The wwPDB has a few hundred folds, which a network soon knows by heart. A chimera has to be worked
out from its helices and junctions. Only parts that touch nothing else are cut off or moved.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.structure.frames import C4, Frames, N
from drfold_lib.training.dataset import Unit

#: In Å: residues touch if their C4' or their N atoms are this near, and collide if this near.
_TOUCHING, _COLLIDING = 7.5, 4.5
#: Residues this near a cut may touch across it, as a helix does.
_MARGIN = 3
#: In Å: how well the two pairs at a cut must superpose.
_MAX_MISFIT = 1.0


class Molecule(NamedTuple):
    unit: Unit
    #: ViennaRNA's pairs. A chimera inherits those of its parts, mistakes included.
    predicted: PairChannels


def cuts(unit: Unit) -> Int[np.ndarray, "cut 2"]:
    """The pairs, each stacked on the one before, that part the unit into two free sides."""
    partners, placed = unit.partners, np.isfinite(unit.beads).all((1, 2))
    paired = np.flatnonzero(partners > np.arange(len(partners)))
    i = paired[paired > 0]
    i = i[partners[i - 1] == partners[i] + 1]
    j = partners[i]
    whole = placed[i] & placed[j] & placed[i - 1] & placed[j + 1]
    whole &= (unit.chain[i] == unit.chain[i - 1]) & (unit.chain[j] == unit.chain[j + 1])
    i, j = i[whole, None], j[whole, None]

    def crossed(ends: Int[np.ndarray, "2 link"], margin: int) -> Bool[np.ndarray, " cut"]:
        depth = np.minimum(ends[:, None] - i, j - ends[:, None])
        return ((depth.max(0) >= margin) & (depth.min(0) < -margin)).any(-1)

    touching = np.array(np.nonzero(np.triu(_within(unit.beads, unit.beads, _TOUCHING), _MARGIN)))
    bound = crossed(touching, _MARGIN - 1) | crossed(np.array([paired, partners[paired]]), 0)
    return np.c_[i, j][~bound]


def graft(
    host: Molecule, at: Int[np.ndarray, "2"], donor: Molecule, branch: Int[np.ndarray, "2"]
) -> Molecule | None:
    """`host` outside its pair `at`, around `donor` within its pair `branch`; unless they clash."""
    (i, j), (first, last), stock, scion = at, branch, host.unit, donor.unit
    fixed = stock.beads[[i - 1, i, j, j + 1]].reshape(-1, 3)
    moved = scion.beads[[first - 1, first, last, last + 1]].reshape(-1, 3)
    motion = Frames.fit(moved, fixed)
    if np.square(motion.apply(moved) - fixed).sum(1).mean() > _MAX_MISFIT**2:
        return None
    placed, size = motion.apply(scion.beads), len(stock.letters)
    outer, inner = np.r_[:i, j + 1 : size], np.r_[first : last + 1]
    if _within(stock.beads[outer], placed[inner[1:-1]], _COLLIDING).any():
        return None
    order = np.r_[:i, size + inner, j + 1 : size]
    place = np.full(size + len(scion.letters) + 1, -1)
    place[order] = np.arange(len(order))
    partners = np.r_[stock.partners, np.where(scion.partners < 0, -1, scion.partners + size)]
    opens = np.r_[0, np.diff(stock.chain), 0, np.diff(scion.chain)] != 0
    unit = Unit(
        stock.entry,
        np.r_[stock.letters, scion.letters][order],
        np.cumsum(opens[order]),
        np.r_[stock.beads, placed][order],
        place[partners[order]],
    )
    pairs = place[np.r_[host.predicted.pairs, donor.predicted.pairs + size]]
    values, kept = np.r_[host.predicted.values, donor.predicted.values], (pairs >= 0).all(1)
    return Molecule(unit, PairChannels(pairs[kept], values[kept]))


def _within(
    first: Float[np.ndarray, "res 3 3"], second: Float[np.ndarray, "other 3 3"], reach: float
) -> Bool[np.ndarray, "res other"]:
    a, b = first[:, [C4, N]].swapaxes(0, 1), second[:, [C4, N]].swapaxes(0, 1)
    squares = (a * a).sum(-1)[:, :, None] + (b * b).sum(-1)[:, None] - 2 * a @ b.swapaxes(1, 2)
    return (squares < reach**2).any(0)
