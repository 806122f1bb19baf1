"""Running a trained network on targets."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor

from drfold_lib.features.inputs import given_pairs, with_pairs
from drfold_lib.networks.network import Network, Output
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction, likely_pairs
from drfold_lib.networks.running import Inputs, run_network
from drfold_lib.networks.weights import loaded_network

#: Pairs kept for each residue: the nearest, and a fixed random draw to hold the whole together.
_NEAR_PAIRS, _RANDOM_PAIRS = 32, 32
_SHIFT = 2


class Prediction(NamedTuple):
    """What a network's two heads say about a target; None for a head that it lacks."""

    frames: FramePrediction | None
    geometry: GeometryPrediction | None


@torch.inference_mode()
def predict(weights: Path, targets: Sequence[Inputs], float32: bool = False) -> list[Prediction]:
    """The geometry is the mean of two passes.

    The second is told the pairs that the first found likely, which may hold pseudoknots, and tiles
    the pyramid another way.
    """
    network = loaded_network(weights)
    outputs = run_network(network, targets, 0, with_frames=True, float32=float32)
    firsts = [
        _read(network, output, slice(0, len(inputs["mask"])))
        for inputs, output in zip(targets, outputs, strict=True)
    ]
    geometries = [first.geometry for first in firsts if first.geometry is not None]
    told = list(map(partial(_with_guess, network), targets, geometries))
    outputs = run_network(network, told, _SHIFT, with_frames=False, float32=float32)
    for index, (first, output) in enumerate(zip(geometries, outputs, strict=True)):
        second = _geometry(network, output, first.pairs, _SHIFT)
        firsts[index] = firsts[index]._replace(geometry=_mean(first, second))
    return firsts


def _with_guess(network: Network, inputs: Inputs, first: GeometryPrediction) -> Inputs:
    known = given_pairs(inputs)
    guessed, _ = likely_pairs(first, inputs["letters"], known)
    return with_pairs(inputs, *((known, guessed) if network.preset.guesses else (guessed,)))


def _read(network: Network, output: Output, real: slice) -> Prediction:
    frames = geometry = None
    if network.preset.end_to_end:
        frames = FramePrediction(
            output.trajectory[-1].beads[0, real].cpu().numpy(),
            output.layout.error[0, real, real].half().cpu().numpy(),
        )
    if network.preset.geometry:
        pairs = _choose_pairs(output.layout.distance[0, real, real].cpu().numpy())
        geometry = _geometry(network, output, pairs, 0)
    return Prediction(frames, geometry)


def _geometry(
    network: Network, output: Output, pairs: Int[np.ndarray, "pair 2"], shift: int
) -> GeometryPrediction:
    maps = {name: p.cpu().numpy() for name, p in _probabilities(network, output, pairs + shift)}
    return GeometryPrediction(pairs=pairs, **maps)


def _mean(first: GeometryPrediction, second: GeometryPrediction) -> GeometryPrediction:
    maps = {name: (value + vars(second)[name]) / 2 for name, value in vars(first).items()}
    maps = {name: value.astype(np.float16) for name, value in maps.items() if name != "pairs"}
    return GeometryPrediction(pairs=first.pairs.astype(np.int32), **maps)


def _choose_pairs(distance: Float[np.ndarray, "res res"]) -> Int[np.ndarray, "pair 2"]:
    """All pairs i < j of a short RNA; of a long one, a number that grows with its length."""
    length = len(distance)
    i, j = np.triu_indices(length, 1)
    if len(i) > (_NEAR_PAIRS + _RANDOM_PAIRS) * length:
        drawn = np.random.default_rng(length).choice(len(i), _RANDOM_PAIRS * length, replace=False)
        nearest = np.argpartition(distance[i, j] + distance[j, i], _NEAR_PAIRS * length)
        kept = np.union1d(drawn, nearest[: _NEAR_PAIRS * length])
        i, j = i[kept], j[kept]
    return np.stack([i, j], axis=1)


def _probabilities(
    network: Network, output: Output, pairs: Int[np.ndarray, "pair 2"]
) -> Iterator[tuple[str, Tensor]]:
    chosen = torch.from_numpy(np.c_[np.zeros(len(pairs), dtype=np.int64), pairs]).to(
        output.pair.device
    )
    for name, logits in network.binned(output.pair, chosen).items():
        yield name, logits.softmax(-1)
    _, i, j = chosen.T
    yield (
        "pairing",
        (output.layout.pairing[0, i, j].exp() + output.layout.pairing[0, j, i].exp()) / 2,
    )
