"""Checking a weights file for damage before a run starts. Importing this needs no PyTorch."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from drfold_lib.errors import InputError


def tensors_checksum(tensors: Mapping[str, np.ndarray]) -> str:
    total = hashlib.sha256()
    for name in sorted(tensors):
        total.update(name.encode() + tensors[name].tobytes())
    return total.hexdigest()


def check_weights(path: Path) -> None:
    """Refuse a file that is cut short, or whose tensors lack the checksum in its header.

    Files that drfold 0.1.0 wrote have no checksum.
    """
    remedy = "copy it again, or reinstall drfold if it is a shipped file"
    try:
        with safe_open(path, "np") as file:
            noted = json.loads((file.metadata() or {})["drfold"]).get("sha256")
            tensors = {name: file.get_tensor(name) for name in file.keys() if noted}  # noqa: SIM118
    except (OSError, SafetensorError, KeyError, ValueError, TypeError):
        raise InputError(f"{path}: not a whole weights file of `drfold train`; {remedy}") from None
    if noted and noted != tensors_checksum(tensors):
        raise InputError(f"{path}: is damaged, since it fails its checksum; {remedy}")
