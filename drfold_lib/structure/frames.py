"""Rigid frames on the three beads of a nucleotide: P, C4' and the glycosidic N."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float

from drfold_lib.errors import InputError

P, C4, N = range(3)
#: The beads of an A-form nucleotide about their centroid, in Å: P-C4' 3.88, C4'-N 3.37, P-N 5.38.
IDEAL_BEADS: Float[np.ndarray, "3 3"] = np.array(
    [[-2.705, 1.118, 0.0], [1.175, 1.118, 0.0], [1.530, -2.236, 0.0]]
)
#: The mean centre of a base in that frame, in Å.
BASE_CENTRE: Float[np.ndarray, "3"] = np.array([1.5, -4.0, -0.35])
#: The most by which P, C4' and N are typically off their distances in a model, as a share.
_MAX_DISTORTION = 0.4


def require_angstroms(beads: Float[np.ndarray, "res 3 3"]) -> None:
    sides = np.linalg.norm(beads - np.roll(beads, 1, axis=1), axis=-1)
    ideal = np.linalg.norm(IDEAL_BEADS - np.roll(IDEAL_BEADS, 1, axis=0), axis=-1)
    if np.isfinite(sides).any() and np.nanmedian(np.abs(sides / ideal - 1)) > _MAX_DISTORTION:
        raise InputError("its nucleotides do not have the size of RNA's; give coordinates in Å")


@dataclass(frozen=True, eq=False)
class Frames:
    """Rotations and translations that take local coordinates to global ones."""

    rotation: Float[np.ndarray, "*frame 3 3"]
    translation: Float[np.ndarray, "*frame 3"]

    @classmethod
    def fit(
        cls, local: Float[np.ndarray, "*frame point 3"], placed: Float[np.ndarray, "*frame point 3"]
    ) -> Self:
        """The least-squares fit of `local` onto `placed`, by SVD (Kabsch 1976)."""
        local_centre, centre = local.mean(-2, keepdims=True), placed.mean(-2, keepdims=True)
        spread = (placed - centre).swapaxes(-1, -2) @ (local - local_centre)
        return cls._from_moments(spread, local_centre[..., 0, :], centre[..., 0, :])

    @classmethod
    def fit_weighted(
        cls,
        local: Float[np.ndarray, "point 3"],
        placed: Float[np.ndarray, "point 3"],
        weight: Float[np.ndarray, "frame point"],
    ) -> Self:
        """One fit of the same points for each row of `weight`."""
        weight = weight / weight.sum(1, keepdims=True)
        local_centre, centre = weight @ local, weight @ placed
        products = (weight @ (placed[:, :, None] * local[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
        spread = products - centre[:, :, None] * local_centre[:, None]
        return cls._from_moments(spread, local_centre, centre)

    @classmethod
    def _from_moments(cls, spread: np.ndarray, local: np.ndarray, centre: np.ndarray) -> Self:
        left, _, right = np.linalg.svd(spread)
        left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
        rotation = left @ right
        return cls(rotation, centre - (rotation @ local[..., None])[..., 0])

    @classmethod
    def from_beads(cls, beads: Float[np.ndarray, "*frame 3 3"]) -> Self:
        """The paper's frames: symmetric orthogonalisation, which favours no bead."""
        return cls.fit(IDEAL_BEADS, beads)

    def apply(
        self, points: Float[np.ndarray, "*frame point 3"]
    ) -> Float[np.ndarray, "*frame point 3"]:
        return points @ self.rotation.swapaxes(-1, -2) + self.translation[..., None, :]

    def invert(self) -> Self:
        inverse = self.rotation.swapaxes(-1, -2)
        return type(self)(inverse, -(inverse @ self.translation[..., None])[..., 0])

    @property
    def beads(self) -> Float[np.ndarray, "*frame 3 3"]:
        return self.apply(IDEAL_BEADS)
