"""Time one 3D network by length, on a GPU if there is one, for one target and for a full batch.

    python benchmarks/network_speed.py WEIGHTS [LENGTH ...]

It prints wall seconds for each target, from the network's inputs to arrays in main memory.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch

from drfold_lib.features.inputs import target_inputs
from drfold_lib.networks.inference import predict
from drfold_lib.networks.running import batch_shape
from drfold_lib.training.samples import NO_PAIRS


def random_inputs(length: int) -> dict[str, np.ndarray]:
    sequence = "".join(np.random.default_rng(length).choice(list("ACGU"), length))
    return target_inputs((sequence,), NO_PAIRS)


if __name__ == "__main__":
    print("length", "targets", "seconds_each", "gpu_gigabytes", sep="\t")
    for length in map(int, sys.argv[2:] or (30, 70, 200, 700, 2000)):
        inputs = random_inputs(length)
        predict(Path(sys.argv[1]), [inputs])
        for count in sorted({1, batch_shape(length)[0]}):
            start = time.perf_counter()
            predict(Path(sys.argv[1]), [inputs] * count)
            seconds = (time.perf_counter() - start) / count
            memory = torch.cuda.max_memory_allocated() / 1e9 if torch.cuda.is_available() else 0
            print(length, count, f"{seconds:.3f}", f"{memory:.1f}", sep="\t", flush=True)
