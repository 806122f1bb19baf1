"""Running a trained network on this machine: its number format, and batches on a GPU."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import torch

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
    device = next(network.parameters()).device
    coarse = has_fast_bfloat16() and not float32
    for ((rows, side), _), alike in groupby(targets, _kind):
        waiting = list(alike)
        for start in range(0, len(waiting), rows):
            real = waiting[start : start + rows]
            batch = stack_padded(real + real[:1] * (rows - len(real)), [shift] * rows, side)
            with torch.autocast(device.type, torch.bfloat16, enabled=coarse):
                output = network(
                    {name: array.to(device) for name, array in batch.items()},
                    with_frames=with_frames,
                )
            yield from map(output.row, range(len(real)))


def _kind(inputs: Inputs) -> tuple[tuple[int, int], set[str]]:
    return batch_shape(len(inputs["mask"])), set(inputs)
