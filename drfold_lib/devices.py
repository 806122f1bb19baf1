"""Whether the networks and the minimiser may use a GPU."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Literal

Device = Literal["auto", "cpu", "cuda"]
_chosen: ContextVar[Device] = ContextVar("device", default="auto")


def chosen_device() -> Device:
    return _chosen.get()


@contextmanager
def computing_on(device: Device) -> Iterator[None]:
    token = _chosen.set(device)
    try:
        yield
    finally:
        _chosen.reset(token)


def gpu_is_visible() -> bool:
    """Whether a job on this machine could find an NVIDIA GPU. It loads no library."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    # The second is the GPU of Windows' subsystem for Linux.
    return not hidden and (any(Path("/dev").glob("nvidia[0-9]*")) or Path("/dev/dxg").exists())
