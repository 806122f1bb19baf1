"""What a network says about one target, as plain arrays that need no PyTorch."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from drfold_lib.structure.nucleotides import CAN_PAIR, UNKNOWN
from drfold_lib.structure.pairs import partners_after

_MIN_PAIRING = 0.4


def shipped_weights(name: str) -> tuple[Path, ...]:
    """The files of the set `latest`, or of `2020`, which has learnt nothing released later.

    Each has both heads, so it serves as an end-to-end and as a geometry network.
    """
    return tuple(sorted((Path(__file__).parent / "shipped" / name).glob("*.safetensors")))


@dataclass(frozen=True, eq=False)
class FramePrediction:
    """An end-to-end model. Lengths are in Å."""

    beads: Float[np.ndarray, "res 3 3"]
    #: The expected error in the position of residue j as seen from residue i.
    error: Float[np.ndarray, "res res"]


@dataclass(frozen=True, eq=False)
class GeometryPrediction:
    """Bin probabilities in the layouts of `structure.geometry`, for the pairs i < j that matter."""

    pairs: Int[np.ndarray, "pair 2"]
    pp: Float[np.ndarray, "pair bin"]
    cc: Float[np.ndarray, "pair bin"]
    nn: Float[np.ndarray, "pair bin"]
    pccp: Float[np.ndarray, "pair bin"]
    cnnc: Float[np.ndarray, "pair bin"]
    pnnp: Float[np.ndarray, "pair bin"]
    #: The probability that the two form a canonical base pair.
    pairing: Float[np.ndarray, " pair"]


def likely_pairs(
    geometry: GeometryPrediction, letters: Int[np.ndarray, " res"], known: Int[np.ndarray, " res"]
) -> tuple[Int[np.ndarray, " res"], Float[np.ndarray, " res"]]:
    """Partners (the known first, then the likeliest), and each residue's probability of its own."""
    i, j = geometry.pairs.T
    possible = CAN_PAIR[letters[i], letters[j]] | (letters[i] == UNKNOWN) | (letters[j] == UNKNOWN)
    order = np.argsort(-geometry.pairing, kind="stable")
    order = order[(possible & (geometry.pairing > _MIN_PAIRING))[order]]
    partners = partners_after(known, i[order], j[order])
    probability = np.zeros(len(letters))
    made = partners[i] == j
    probability[i[made]] = probability[j[made]] = geometry.pairing[made]
    probability[known >= 0] = 1
    return partners, probability
