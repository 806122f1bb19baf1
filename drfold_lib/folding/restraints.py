"""The four kinds of restraint that folding knows. Every source is turned into these."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

#: A distance of d Å is at knot `KNOT_SCALE * d / (d + KNOT_SHIFT)` of its table. The knots are
#: 0.5 Å apart at 8 Å, and wider as predictions blur, out to 120 Å.
KNOT_SHIFT, KNOT_SCALE = 30.0, 100.0
KNOTS = KNOT_SHIFT * np.arange(81) / (KNOT_SCALE - np.arange(81))


class Tables(NamedTuple):
    """Energies to interpolate, over the distance of two beads or the dihedral of four.

    Beads are numbered by `bead_index`. Distances are tabulated on `KNOTS`, dihedrals on the
    centres of their bins.
    """

    beads: Int[np.ndarray, "term bead"]
    energies: Float[np.ndarray, "term knot"]
    #: The four energies that each term last read, and then the number of the second. A term seldom
    #: leaves them in one step, and a long RNA's tables are too large for the cache.
    held: Float[np.ndarray, "5 term"]

    @classmethod
    def of(cls, beads: np.ndarray, energies: np.ndarray) -> "Tables":
        return cls(beads, energies.astype(np.float32), np.full((5, len(beads)), -1, np.float32))


class Positions(NamedTuple):
    """Where a model puts a bead in the frame of another residue: the terms of FAPE."""

    residue: Int[np.ndarray, " term"]
    bead: Int[np.ndarray, " term"]
    targets: Float[np.ndarray, "term 3"]
    weight: Float[np.ndarray, " term"]


class Bounds(NamedTuple):
    """Two beads are free between two distances in Å, and held by a spring outside them."""

    beads: Int[np.ndarray, "term 2"]
    low: Float[np.ndarray, " term"]
    high: Float[np.ndarray, " term"]
    weight: Float[np.ndarray, " term"]


@dataclass(frozen=True, eq=False)
class EnergyTerms:
    distances: list[Tables] = field(default_factory=list)
    dihedrals: list[Tables] = field(default_factory=list)
    positions: list[Positions] = field(default_factory=list)
    bounds: list[Bounds] = field(default_factory=list)

    def __add__(self, other: "EnergyTerms") -> "EnergyTerms":
        return EnergyTerms(*(mine + vars(other)[kind] for kind, mine in vars(self).items()))

    def scaled(self, factor: float) -> "EnergyTerms":
        """The FAPE terms alone, times `factor`."""
        return EnergyTerms(positions=[p._replace(weight=factor * p.weight) for p in self.positions])


def bead_index(
    residue: Int[np.ndarray, " *term"], kind: int | Int[np.ndarray, " *term"]
) -> Int[np.ndarray, " *term"]:
    """A residue has four points: its three beads, and the centre of its base."""
    return (4 * residue + kind).astype(np.int32, order="C")
