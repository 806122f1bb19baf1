"""Running a contact network on targets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float

from drfold_lib.errors import InputError
from drfold_lib.networks.network import SIDE_MULTIPLE
from drfold_lib.networks.running import Inputs, run_network
from drfold_lib.networks.weights import loaded_network


@torch.inference_mode()
def predict_contacts(
    ensemble: Sequence[Path], targets: Sequence[Inputs], float32: bool = False
) -> list[Float[np.ndarray, "res res"]]:
    """For each target, the probability that two residues' nearest heavy atoms are within 8 Å.

    It is the mean over the ensemble, whose members tile the pyramid in different ways.
    """
    totals = [torch.zeros(len(inputs["mask"]), len(inputs["mask"])) for inputs in targets]
    for member, weights in enumerate(ensemble):
        network, shift = loaded_network(weights), -member % SIDE_MULTIPLE
        if network.contacts is None:
            raise InputError(f"{weights}: is no contact network; train one with --kind contacts")
        outputs = run_network(network, targets, shift, with_frames=False, float32=float32)
        for total, output in zip(totals, outputs, strict=True):
            real = slice(shift, shift + len(total))
            total += network.contacts(output.pair)[0, real, real].sigmoid().cpu()
    return [((total + total.T) / (2 * len(ensemble))).fill_diagonal_(1).numpy() for total in totals]
