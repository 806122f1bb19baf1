"""RMSD and lDDT of matched atoms. An absent atom is NaN."""

import numpy as np
from jaxtyping import Float, Int
from numba import njit

from drfold_lib.metrics.superposition import FAST_SUMS
from drfold_lib.structure.frames import Frames

#: In Å, from Mariani et al. (2013).
LDDT_RADIUS = 15.0
LDDT_TOLERANCES = (0.5, 1.0, 2.0, 4.0)


def rmsd(model: Float[np.ndarray, "*atom 3"], native: Float[np.ndarray, "*atom 3"]) -> float | None:
    """In Å, over the atoms that both have, after their best superposition. Needs three."""
    shared = np.isfinite(model + native).all(-1)
    if shared.sum() < 3:
        return None
    model, native = model[shared], native[shared]
    errors = Frames.fit(model, native).apply(model) - native
    return float(np.sqrt((errors**2).sum(-1).mean()))


def lddt_counts(
    model: Float[np.ndarray, "res atom 3"], native: Float[np.ndarray, "res atom 3"]
) -> tuple[Float[np.ndarray, " res"], Float[np.ndarray, " res"]]:
    """How many of each residue's distances to other residues are preserved, and out of how many.

    A distance to an atom that the model lacks is not preserved.
    """
    present = np.isfinite(native[..., 0])
    sizes = present.sum(-1)
    centres = np.nansum(native, axis=1) / np.maximum(sizes, 1)[:, None]
    radii = np.nan_to_num(np.linalg.norm(native - centres[:, None], axis=-1)).max(-1)
    return _count(model[present], native[present], np.r_[0, sizes.cumsum()], centres, radii)


@njit(cache=True, inline="always")
def _distance(points: Float[np.ndarray, "point 3"], a: int, b: int) -> float:
    square = 0.0
    for axis in range(3):
        square += (points[a, axis] - points[b, axis]) ** 2
    return np.sqrt(square)


@njit(cache=True, fastmath=FAST_SUMS)
def _count(
    model: Float[np.ndarray, "atom 3"],
    native: Float[np.ndarray, "atom 3"],
    starts: Int[np.ndarray, " res+1"],
    centres: Float[np.ndarray, "res 3"],
    radii: Float[np.ndarray, " res"],
) -> tuple[Float[np.ndarray, " res"], Float[np.ndarray, " res"]]:
    preserved, total = np.zeros(len(radii)), np.zeros(len(radii))
    for i in range(len(radii)):
        for j in range(i):
            if _distance(centres, i, j) > LDDT_RADIUS + radii[i] + radii[j]:
                continue
            passed = tested = 0
            for a in range(starts[i], starts[i + 1]):
                for b in range(starts[j], starts[j + 1]):
                    distance = _distance(native, a, b)
                    if distance <= LDDT_RADIUS:
                        tested += 1
                        error = abs(_distance(model, a, b) - distance)
                        for tolerance in LDDT_TOLERANCES:
                            passed += error < tolerance
            for residue in (i, j):
                preserved[residue] += passed / len(LDDT_TOLERANCES)
                total[residue] += tested
    return preserved, total
