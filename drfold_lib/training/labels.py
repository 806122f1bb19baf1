"""What a network should predict for one sample."""

from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int

from drfold_lib.features.pair_channels import PairChannels
from drfold_lib.networks.network import E2E_EDGES
from drfold_lib.structure.frames import C4, IDEAL_BEADS, Frames, N
from drfold_lib.structure.geometry import DIHEDRAL_BINS, DIHEDRALS, DISTANCES, dihedral_angle
from drfold_lib.training.dataset import Unit
from drfold_lib.training.variants import positions_within

#: The bin of a pair that only fills its batch. PyTorch's losses ignore it.
UNLABELLED = -100
_EDGES = {name: distance.edges for name, distance in DISTANCES.items()}


def placed_frames(beads: Float[np.ndarray, "res 3 3"]) -> tuple[Bool[np.ndarray, " res"], Frames]:
    """Which residues have all their beads, and every residue's frame; arbitrary for the others."""
    placed = np.isfinite(beads).all((1, 2))
    return placed, Frames.from_beads(np.where(placed[:, None, None], beads, IDEAL_BEADS))


def residue_labels(
    beads: Float[np.ndarray, "res 3 3"], partners: Int[np.ndarray, " res"]
) -> dict[str, np.ndarray]:
    placed, frames = placed_frames(beads)
    return {
        "placed": placed.astype(np.float32),
        "pairing_trust": placed.astype(np.float32),
        "rotation": frames.rotation.astype(np.float32),
        "translation": frames.translation.astype(np.float32),
        "partner_step": np.where(partners < 0, 0, partners - np.arange(len(partners))),
    }


def pairing_trust(
    partners: Int[np.ndarray, " res"], predicted: PairChannels
) -> Float[np.ndarray, " res"]:
    """A family's consensus omits a member's own stems, so a loop that could fold is doubted."""
    free = (partners[predicted.pairs] < 0).all(1)
    chance = np.repeat(predicted.values[free].mean(1), 2)
    folded = np.bincount(predicted.pairs[free].ravel(), chance, len(partners))
    return np.clip(1 - folded, 0, 1).astype(np.float32)


def contact_labels(unit: Unit, source: Int[np.ndarray, " res"]) -> Int[np.ndarray, "res res"]:
    """Among the unit's residues `source`: 1 for a contact, 0 for none, -1 where it is unknown."""
    i, j = positions_within(unit, source)[unit.contacts].T
    inside = (i >= 0) & (j >= 0)
    touching = np.zeros((len(source), len(source)), dtype=np.int8)
    touching[i[inside], j[inside]] = touching[j[inside], i[inside]] = 1
    judged = touching.diagonal() == 1
    return np.where(judged[:, None] & judged, touching, -1)


def some_contacts(
    beads: Float[np.ndarray, "res 3 3"], path: Int[np.ndarray, "res res"], rng: np.random.Generator
) -> list[tuple[int, int]]:
    """Up to a dozen pairs that touch: any long-range ones, or those that no stem explains."""
    sugars, bases = beads[:, C4], beads[:, N]
    apart = np.minimum(*(np.linalg.norm(x[:, None] - x, axis=-1) for x in (sugars, bases)))
    touching = np.triu(apart < rng.uniform(9, 12), rng.choice([12, 24]))
    i, j = np.nonzero(touching & (path > rng.choice([0, 4])))
    drawn = rng.permutation(len(i))[: rng.integers(1, 14)]
    return list(zip(i[drawn].tolist(), j[drawn].tolist(), strict=True))


def pair_importance(path: Any) -> Any:
    """Favour pairs that are few steps apart. It depends on inputs alone, so it biases no bin.

    `path` is an array or a tensor.
    """
    return 1 / (1 + (path / 10) ** 2)


def pair_labels(
    beads: Float[np.ndarray, "res 3 3"],
    path: Int[np.ndarray, "res res"],
    share: float,
    rng: np.random.Generator,
) -> tuple[Int[np.ndarray, "pair 2"], dict[str, Int[np.ndarray, " pair"]]]:
    """Up to `share` pairs i < j for each placed residue, and each one's bin in every geometry."""
    placed = np.isfinite(beads).all((1, 2))
    i, j = np.nonzero(np.triu(placed[:, None] & placed, 1))
    count = int(share * placed.sum())
    if len(i) > count:
        drawn = np.argpartition(rng.exponential(size=len(i)) / pair_importance(path[i, j]), count)[
            :count
        ]
        i, j = i[drawn], j[drawn]
    first, second = beads[i], beads[j]
    apart = np.linalg.norm(first - second, axis=-1)
    bins = {name: np.searchsorted(_EDGES[name], apart[:, d.bead]) for name, d in DISTANCES.items()}
    bins["e2e"] = np.searchsorted(E2E_EDGES, apart[:, N])
    for name, d in DIHEDRALS.items():
        angle = dihedral_angle(
            first[:, d.outer], first[:, d.inner], second[:, d.inner], second[:, d.outer]
        )
        sector = np.floor((angle / np.pi + 1) * DIHEDRAL_BINS / 2).astype(np.int64) % DIHEDRAL_BINS
        gate = DISTANCES[d.gate]
        bins[name] = np.where(apart[:, gate.bead] > gate.limit, DIHEDRAL_BINS, sector)
    return np.stack([i, j], axis=-1), bins
