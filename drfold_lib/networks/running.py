"""Running a trained network: its device, its number format, and batches on a GPU."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import groupby, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from drfold_lib.devices import chosen_device
from drfold_lib.errors import InputError
from drfold_lib.networks.network import SIDE_MULTIPLE, Network, Output, stack_padded

Inputs = dict[str, np.ndarray]

#: Residue pairs in a batch on a GPU, where sides are rounded up to this multiple.
_BATCH_PAIRS, _BATCH_SIDE = 2**19, 32
_MAX_BATCH = 64


def on_gpu() -> bool:
    if chosen_device() == "cuda" and (fault := gpu_fault()):
        raise InputError(f"the setting device is cuda, but {fault}; set it to auto or cpu")
    return chosen_device() != "cpu" and not gpu_fault()


def device_name() -> str:
    if on_gpu():
        return f"cuda ({torch.cuda.get_device_name()})"
    passed_over = chosen_device() == "auto" and torch.cuda.is_available()
    return f"cpu, since {gpu_fault()}" if passed_over else "cpu"


@cache
def gpu_fault() -> str:
    """Why the networks cannot run on a GPU. PyTorch lists cards too old for its kernels."""
    if not torch.cuda.is_available():
        return (
            "PyTorch finds no GPU" if torch.version.cuda else "this PyTorch was built without CUDA"
        )
    try:
        # One kernel each of PyTorch's own, of cuDNN and of cuBLAS.
        ones = torch.ones(8, 8, 8, 8, device="cuda")
        (torch.conv2d(ones, ones[..., :3, :3], padding=1) @ ones).sum().item()
    except RuntimeError as error:
        return f"the GPU cannot run PyTorch's kernels ({str(error).strip().partition(chr(10))[0]})"
    return ""


def has_fast_bfloat16() -> bool:
    """The networks learn in it, and predict alike in it at twice the speed."""
    if on_gpu():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu._is_avx512_bf16_supported())


def takes_batches() -> bool:
    return on_gpu()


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
    if next(network.parameters()).is_cuda != on_gpu():
        network.to("cuda" if on_gpu() else "cpu")
    for (rows, side), alike in groupby(targets, lambda inputs: batch_shape(len(inputs["mask"]))):
        while waiting := list(islice(alike, rows)):
            outputs: dict[int, Output] = {}
            # Those with templates, say, cannot share a pass with those that have none.
            for kind in dict.fromkeys(map(frozenset, waiting)):
                places = [k for k, inputs in enumerate(waiting) if inputs.keys() == kind]
                filled = [waiting[k] for k in places + places[:1] * (rows - len(places))]
                batch = stack_padded(filled, [shift] * rows, side)
                output = _forward(network, batch, with_frames, float32)
                outputs |= {place: output.row(row) for row, place in enumerate(places)}
            yield from map(outputs.pop, range(len(waiting)))


def _forward(
    network: Network, batch: dict[str, Tensor], with_frames: bool, float32: bool
) -> Output:
    device = next(network.parameters()).device
    coarse = has_fast_bfloat16() and not float32
    with torch.autocast(device.type, torch.bfloat16) if coarse else _without_tf32():
        return network(
            {name: array.to(device) for name, array in batch.items()}, with_frames=with_frames
        )


@contextmanager
def _without_tf32() -> Iterator[None]:
    """On recent GPUs, float32 convolutions keep only ten bits of each number unless told not to."""
    kinds: tuple[Any, ...] = (torch.backends.cudnn.conv, torch.backends.cuda.matmul)  # type: ignore[attr-defined]
    before = [kind.fp32_precision for kind in kinds]
    try:
        for kind in kinds:
            kind.fp32_precision = "ieee"
        yield
    finally:
        for kind, precision in zip(kinds, before, strict=True):
            kind.fp32_precision = precision
