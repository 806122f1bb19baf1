"""Running a contact network on one target."""

from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float

from drfold_lib.errors import InputError
from drfold_lib.networks.inference import run_network
from drfold_lib.networks.network import SIDE_MULTIPLE
from drfold_lib.networks.weights import loaded_network

#: A longer RNA is averaged over two tilings of the pyramid, not all.
_MAX_FULLY_AVERAGED = 400


@torch.inference_mode()
def predict_contacts(weights: Path, inputs: dict[str, np.ndarray]) -> Float[np.ndarray, "res res"]:
    """The probability that two residues' nearest heavy atoms are within 8 Å."""
    network, length = loaded_network(weights), len(inputs["mask"])
    if network.contacts is None:
        raise InputError(f"{weights}: is no contact network; train one with --kind contacts")
    device = next(network.parameters()).device
    shifts = range(SIDE_MULTIPLE if length <= _MAX_FULLY_AVERAGED else 2)
    shifts = shifts if network.preset.levels else range(1)
    total = torch.zeros(length, length, device=device)
    for shift in shifts:
        real = slice(shift, shift + length)
        total += network.contacts(run_network(network, inputs, shift, with_frames=False).pair)[
            0, real, real
        ].sigmoid()
    return ((total + total.T) / (2 * len(shifts))).fill_diagonal_(1).cpu().numpy()
