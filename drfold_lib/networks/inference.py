"""Running a trained network on one target."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor

from drfold_lib.errors import InputError
from drfold_lib.features.inputs import given_pairs, with_pairs
from drfold_lib.networks.network import Network, Output, stack_padded
from drfold_lib.networks.predictions import FramePrediction, GeometryPrediction, likely_pairs
from drfold_lib.networks.weights import loaded_network

#: Pairs kept for each residue: the nearest, and a fixed random draw to hold the whole together.
_NEAR_PAIRS, _RANDOM_PAIRS = 32, 32


def run_network(
    network: Network, inputs: dict[str, np.ndarray], shift: int, with_frames: bool
) -> Output:
    device = next(network.parameters()).device
    batch = {name: array.to(device) for name, array in stack_padded([inputs], [shift]).items()}
    return network(batch, with_frames=with_frames)


@torch.inference_mode()
def predict_frames(weights: Path, inputs: dict[str, np.ndarray]) -> FramePrediction:
    """The end-to-end model of the network in `weights`."""
    network, length = loaded_network(weights), len(inputs["mask"])
    if not network.preset.end_to_end:
        raise InputError(f"{weights}: has no structure module; list it as a geometry network only")
    output = run_network(network, inputs, 0, with_frames=True)
    return FramePrediction(
        output.trajectory[-1].beads[0, :length].cpu().numpy(),
        output.layout.error[0, :length, :length].half().cpu().numpy(),
    )


@torch.inference_mode()
def predict_geometry(weights: Path, inputs: dict[str, np.ndarray]) -> GeometryPrediction:
    """The distances, dihedrals and base pairs that the network in `weights` expects.

    This is the mean of two passes. The second is told the pairs that the first found likely, which
    may hold pseudoknots, and tiles the pyramid another way.
    """
    network = loaded_network(weights)
    if not network.preset.geometry:
        raise InputError(f"{weights}: has no geometry head; list it as an e2e network only")
    first = _geometry(network, inputs, shift=1)
    partners, _ = likely_pairs(first, inputs["letters"], given_pairs(inputs))
    second = _geometry(network, with_pairs(inputs, partners), shift=2, pairs=first.pairs)
    maps = {name: (value + vars(second)[name]) / 2 for name, value in vars(first).items()}
    maps = {name: value.astype(np.float16) for name, value in maps.items() if name != "pairs"}
    return GeometryPrediction(pairs=first.pairs.astype(np.int32), **maps)


def _geometry(
    network: Network,
    inputs: dict[str, np.ndarray],
    shift: int,
    pairs: Int[np.ndarray, "pair 2"] | None = None,
) -> GeometryPrediction:
    output = run_network(network, inputs, shift, with_frames=False)
    if pairs is None:
        real = slice(shift, shift + len(inputs["mask"]))
        pairs = _choose_pairs(output.layout.distance[0, real, real].cpu().numpy())
    maps = {name: p.cpu().numpy() for name, p in _probabilities(network, output, pairs + shift)}
    return GeometryPrediction(pairs=pairs, **maps)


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
