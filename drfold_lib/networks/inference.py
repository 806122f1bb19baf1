"""Running a trained network on targets."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor

from drfold_lib.errors import InputError
from drfold_lib.features.inputs import given_pairs, with_pairs
from drfold_lib.networks.network import Network, Output
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction, likely_pairs
from drfold_lib.networks.running import Inputs, run_network
from drfold_lib.networks.weights import loaded_network

#: Pairs kept for each residue: the nearest, and a fixed random draw to hold the whole together.
_NEAR_PAIRS, _RANDOM_PAIRS = 32, 32


def predict(
    weights: Path, targets: Sequence[Inputs], float32: bool = False
) -> list[tuple[FramePrediction | None, GeometryPrediction | None]]:
    """For each target, what the network's two heads say; None for a head that it lacks."""
    preset, lacking = loaded_network(weights).preset, [None] * len(targets)
    frames = predict_frames(weights, targets, float32) if preset.end_to_end else lacking
    geometries = predict_geometry(weights, targets, float32) if preset.geometry else lacking
    return list(zip(frames, geometries, strict=True))


@torch.inference_mode()
def predict_frames(
    weights: Path, targets: Sequence[Inputs], float32: bool = False
) -> list[FramePrediction]:
    """Each target's end-to-end model from the network in `weights`."""
    network = loaded_network(weights)
    if not network.preset.end_to_end:
        raise InputError(f"{weights}: has no structure module; list it as a geometry network only")
    lengths = [len(inputs["mask"]) for inputs in targets]
    outputs = run_network(network, targets, shift=0, with_frames=True, float32=float32)
    return [
        FramePrediction(
            output.trajectory[-1].beads[0, :length].cpu().numpy(),
            output.layout.error[0, :length, :length].half().cpu().numpy(),
        )
        for output, length in zip(outputs, lengths, strict=True)
    ]


@torch.inference_mode()
def predict_geometry(
    weights: Path, targets: Sequence[Inputs], float32: bool = False
) -> list[GeometryPrediction]:
    """Each target's distances, dihedrals and base pairs, as the network in `weights` expects them.

    This is the mean of two passes. The second is told the pairs that the first found likely, which
    may hold pseudoknots, and tiles the pyramid another way.
    """
    network = loaded_network(weights)
    if not network.preset.geometry:
        raise InputError(f"{weights}: has no geometry head; list it as an e2e network only")
    firsts = _geometries(network, targets, 1, float32)
    told = [
        with_pairs(inputs, likely_pairs(first, inputs["letters"], given_pairs(inputs))[0])
        for inputs, first in zip(targets, firsts, strict=True)
    ]
    return list(map(_mean, firsts, _geometries(network, told, 2, float32, earlier=firsts)))


def _geometries(
    network: Network,
    targets: Sequence[Inputs],
    shift: int,
    float32: bool,
    earlier: Sequence[GeometryPrediction] = (),
) -> list[GeometryPrediction]:
    """For the pairs of an `earlier` pass, if there was one."""
    found, outputs = [], run_network(network, targets, shift, with_frames=False, float32=float32)
    for index, output in enumerate(outputs):
        real = slice(shift, shift + len(targets[index]["mask"]))
        distance = output.layout.distance[0, real, real]
        pairs = earlier[index].pairs if earlier else _choose_pairs(distance.cpu().numpy())
        maps = {name: p.cpu().numpy() for name, p in _probabilities(network, output, pairs + shift)}
        found.append(GeometryPrediction(pairs=pairs, **maps))
    return found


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
