"""Running a trained network on this machine: its number format, and batches on a GPU."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

import numpy as np
import torch
from torch import Tensor

from drfold_lib.networks.network import SIDE_MULTIPLE, Network, Output, stack_padded

Inputs = dict[str, np.ndarray]

#: Residue pairs in a batch on a GPU, where sides are rounded up to this multiple.
_BATCH_PAIRS, _BATCH_SIDE = 2**19, 32
_MAX_BATCH = 64


def has_fast_bfloat16() -> bool:
    """The networks learn in it, and predict alike in it at twice the speed."""
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu._is_avx512_bf16_supported())


def takes_batches() -> bool:
    return torch.cuda.is_available()


def batch_shape(length: int) -> tuple[int, int]:
    """The rows and the least side of a target's batch.

    They follow from its length alone, since the rounding of a result depends on them.
    """
    if not takes_batches():
        return 1, length
    side = -(-(length + SIDE_MULTIPLE) // _BATCH_SIDE) * _BATCH_SIDE
    return min(max(_BATCH_PAIRS // side**2, 1), _MAX_BATCH), side


def run_network(
    network: Network, targets: Sequence[Inputs], shift: int, with_frames: bool, float32: bool
) -> Iterator[Output]:
    """For each target in turn, an output of one row, which starts `shift` places in."""
    coarse = has_fast_bfloat16() and not float32
    for (rows, side), alike in groupby(targets, lambda inputs: batch_shape(len(inputs["mask"]))):
        while waiting := list(islice(alike, rows)):
            outputs: dict[int, Output] = {}
            # Those with templates, say, cannot share a pass with those that have none.
            for kind in dict.fromkeys(map(frozenset, waiting)):
                places = [k for k, inputs in enumerate(waiting) if inputs.keys() == kind]
                filled = [waiting[k] for k in places + places[:1] * (rows - len(places))]
                batch = stack_padded(filled, [shift] * rows, side)
                output = _forward(network, batch, with_frames, coarse)
                outputs |= {place: output.row(row) for row, place in enumerate(places)}
            yield from map(outputs.pop, range(len(waiting)))


def _forward(network: Network, batch: dict[str, Tensor], with_frames: bool, coarse: bool) -> Output:
    device = next(network.parameters()).device
    with torch.autocast(device.type, torch.bfloat16, enabled=coarse):
        return network(
            {name: array.to(device) for name, array in batch.items()}, with_frames=with_frames
        )
