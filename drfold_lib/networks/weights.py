"""Weights files: safetensors that carry their format version, preset and provenance."""

import json
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from drfold_lib.errors import InputError
from drfold_lib.files import atomic_path
from drfold_lib.networks.checksums import tensors_checksum
from drfold_lib.networks.network import Network
from drfold_lib.networks.presets import Level, Preset

#: Format 2 adds `guesses` to the preset.
FORMAT = 2


def save_weights(network: Network, path: Path, provenance: dict[str, Any]) -> None:
    """Stored as float16, which halves the file and moves no prediction measurably."""
    tensors = {
        name: value.cpu().half().contiguous() for name, value in network.state_dict().items()
    }
    header = {"format": FORMAT, "preset": asdict(network.preset), "provenance": provenance}
    header["sha256"] = tensors_checksum({name: value.numpy() for name, value in tensors.items()})
    with atomic_path(path) as scratch:
        save_file(tensors, scratch, {"drfold": json.dumps(header, sort_keys=True)})


def load_weights(path: Path) -> tuple[Network, dict[str, Any]]:
    """The network, on the CPU, and its provenance."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["drfold"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path}: not a weights file from `drfold train` ({error})") from error
    if header["format"] > FORMAT:
        raise InputError(f"{path}: weights format {header['format']} needs a newer drfold")
    levels = tuple(Level(**level) for level in header["preset"].pop("levels"))
    network = Network(Preset(levels=levels, **header["preset"]))
    network.load_state_dict(tensors)
    return network, header["provenance"]


def loaded_network(path: Path) -> Network:
    """Ready to predict. A file is read again once it changes."""
    status = path.stat()
    return _loaded(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=32)
def _loaded(path: Path, version: tuple[int, ...]) -> Network:
    return load_weights(path)[0].eval()
