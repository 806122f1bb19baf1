"""Keeping a GPU busy with a small network, whose kernels are shorter than their launch."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from drfold_lib.networks.network import Network
from drfold_lib.networks.pyramid import PairBlock, Pyramid

Tensors = dict[str, Tensor]
#: More than the levels of a pyramid times the two kinds of triangle.
_VARIANTS = 32


class Replayed:
    """Calls `function` once for each shape of input, and from then on replays a CUDA graph of it.

    Whatever else `function` reads and writes must stay at its address.
    """

    def __init__(self, function: Callable[[Tensors], Tensor]) -> None:
        self.function = function
        self.stream, self.pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self.graphs: dict[Any, tuple[torch.cuda.CUDAGraph, Tensors, Tensor]] = {}

    def __call__(self, inputs: Tensors) -> Tensor:
        shapes = tuple((name, value.shape) for name, value in sorted(inputs.items()))
        if shapes not in self.graphs:
            return self._record(shapes, {name: value.clone() for name, value in inputs.items()})
        graph, places, output = self.graphs[shapes]
        for name, value in inputs.items():
            places[name].copy_(value)
        graph.replay()
        return output.clone()

    def _record(self, shapes: Any, places: Tensors) -> Tensor:
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            result = self.function(places)
        graph = torch.cuda.CUDAGraph()
        # The loader pins memory on another thread meanwhile.
        with torch.cuda.graph(graph, self.pool, self.stream, capture_error_mode="thread_local"):
            self.graphs[shapes] = graph, places, self.function(places)
        return result


def compiled(function: Callable[..., Any]) -> Any:
    """Once for all shapes of batch."""
    from torch.fx.experimental import _config

    _config.use_duck_shape = False
    torch._dynamo.config.recompile_limit = _VARIANTS
    return torch.compile(function, dynamic=True)


def compile_parts(network: Network) -> None:
    """Part by part, since like blocks then share their code and the whole takes minutes."""
    parts = {Network: ("embed", "read"), Pyramid: ("coarsen", "refine"), PairBlock: ("forward",)}
    for module in network.modules():
        for name in parts.get(type(module), ()):
            setattr(module, name, compiled(getattr(module, name)))
