"""What a network says about one target, as plain arrays that need no PyTorch."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

#: Each shipped file has both heads, so it serves as an end-to-end and as a geometry network.
SHIPPED_WEIGHTS = tuple(sorted((Path(__file__).parent / "shipped").glob("*.safetensors")))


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
