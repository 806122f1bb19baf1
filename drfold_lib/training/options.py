"""What can be set for one training run."""

import math
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from drfold_lib.errors import InputError
from drfold_lib.networks.presets import PRESETS


def _option(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass(frozen=True)
class Options:
    """A plain dataclass, since a bare training node has no pydantic."""

    preset: str = _option("compact", "Network size: compact, deep, paper, resnet or tiny.")
    kind: str = _option("both", "Heads to train: e2e, geometry, both or contacts.")
    init: Path | None = _option(None, "Weights to start from. Parts that they lack start fresh.")
    steps: int = _option(30_000, "Optimiser steps.")
    seed: int = _option(0, "Seed of the initial weights and of every batch.")
    learning_rate: float = _option(3e-3, "Peak learning rate.")
    weight_decay: float = _option(0.05, "Decoupled weight decay of the matrices.")
    decay: float = _option(
        0.4, "Share of the steps, at the end, over which the rate falls to zero."
    )
    crop: int = _option(200, "Most residues in a sample.")
    batch_pairs: int = _option(20_000, "Residue pairs in a batch; short samples fill it together.")
    frames_rate: float = _option(
        1.0, "Share of the steps that also train the structure module; with 0 there is none."
    )
    chimera_rate: float = _option(0.3, "Share of the 3D samples that are grafted from several.")
    pairing_rate: float = _option(
        0.22, "Share of the samples whose base pairs alone are known, if the data has any."
    )
    compile: bool = _option(False, "Compile the network: minutes at the start, then faster steps.")
    precision: str = _option(
        "auto", "auto, bf16-mixed or 32-true; auto takes bf16 where it is fast."
    )
    checkpointing: bool = _option(False, "Recompute activations, to save memory.")
    devices: int = _option(1, "GPUs, or CPU processes, to train on with DDP.")
    workers: int = _option(0, "Processes that prepare batches; a GPU needs several.")
    check_every: int = _option(1000, "Steps between validations and checkpoints.")

    def __post_init__(self) -> None:
        choices = {
            "preset": tuple(PRESETS),
            "kind": ("e2e", "geometry", "both", "contacts"),
            "precision": ("auto", "bf16-mixed", "32-true"),
        }
        ranges = dict.fromkeys(("steps", "batch_pairs", "devices", "check_every"), (1, math.inf))
        ranges |= dict.fromkeys(("seed", "learning_rate", "weight_decay", "workers"), (0, math.inf))
        ranges |= dict.fromkeys(("decay", "frames_rate", "chimera_rate", "pairing_rate"), (0, 1))
        ranges |= {"crop": (10, math.inf)}
        for name, value in vars(self).items():
            flag = f"--{name.replace('_', '-')} {value}"
            if name in choices and value not in choices[name]:
                raise InputError(f"{flag}: choose one of {', '.join(choices[name])}")
            if name in ranges and not ranges[name][0] <= value <= ranges[name][1]:
                raise InputError("{}: give a value from {} to {}".format(flag, *ranges[name]))


HELP = {option.name: option.metadata["help"] for option in fields(Options)}
