"""Running a contact network on targets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float

from drfold_lib.errors import InputError
from drfold_lib.networks.running import Inputs, run_network
from drfold_lib.networks.weights import loaded_network

#: Tilings of the pyramid that a map is the mean of.
_SHIFTS = (0, 3)


@torch.inference_mode()
def predict_contacts(
    weights: Path, targets: Sequence[Inputs], float32: bool = False
) -> list[Float[np.ndarray, "res res"]]:
    """For each target, the probability that two residues' nearest heavy atoms are within 8 Å."""
    network = loaded_network(weights)
    if network.contacts is None:
        raise InputError(f"{weights}: is no contact network; train one with --kind contacts")
    shifts = _SHIFTS if network.preset.levels else _SHIFTS[:1]
    totals = [torch.zeros(len(inputs["mask"]), len(inputs["mask"])) for inputs in targets]
    for shift in shifts:
        outputs = run_network(network, targets, shift, with_frames=False, float32=float32)
        for total, output in zip(totals, outputs, strict=True):
            real = slice(shift, shift + len(total))
            total += network.contacts(output.pair)[0, real, real].sigmoid().cpu()
    return [((total + total.T) / (2 * len(shifts))).fill_diagonal_(1).numpy() for total in totals]
