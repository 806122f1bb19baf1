"""Small layers that the pyramid and the transformer share."""

from collections.abc import Callable
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

#: So many pairs' channels fit in a CPU's cache.
_BAND_PAIRS = 2**14


def zero_linear(inputs: int, outputs: int) -> nn.Linear:
    """The last layer of a residual branch, which starts as no change."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


def normalise(x: Float[Tensor, "*any channel"]) -> Float[Tensor, "*any channel"]:
    """Layer normalisation. Its scale and shift are left to the linear layer that follows."""
    return functional.layer_norm(x, x.shape[-1:])


def in_bands(
    compute: Callable[[slice], Tensor], like: Tensor, axis: int = 1, overwrite: bool = False
) -> Tensor:
    """`compute(rows)` for all rows of the pair map `like`, which are this `axis` of the result.

    A prediction on a CPU takes a few rows at a time, so that no step in between fills the memory.
    With `overwrite`, the result may take the place of `like`.
    """
    side = like.shape[1]
    if torch.is_grad_enabled() or not like.is_cpu or side**2 <= _BAND_PAIRS:
        return compute(slice(None))
    rows = -(-_BAND_PAIRS // side)
    for start in range(0, side, rows):
        band = compute(slice(start, start + rows))
        if not start:
            shape = (*band.shape[:axis], side, *band.shape[axis + 1 :])
            whole = like if overwrite else band.new_empty(shape)
        whole.narrow(axis, start, band.shape[axis]).copy_(band)
    return whole


def run_block(block: Callable[..., Any], recompute: bool, *inputs: Tensor) -> Any:
    """Call `block`; with `recompute`, trade its stored activations for a second pass."""
    return checkpoint(block, *inputs, use_reentrant=False) if recompute else block(*inputs)


class Transition(nn.Module):
    """Two linear layers on each position, through twice the width."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.expand = nn.Linear(channels, 2 * channels)
        self.out = zero_linear(2 * channels, channels)

    def forward(self, x: Float[Tensor, "*any channel"]) -> Float[Tensor, "*any channel"]:
        return self.out(self.expand(normalise(x)).relu_())


class TriangleProduct(nn.Module):
    """The triangle multiplicative update (Fig. 1C), over outgoing or incoming edges.

    It has no output gate, which is slow on a CPU.
    """

    def __init__(self, channels: int, hidden: int, outgoing: bool) -> None:
        super().__init__()
        self.outgoing = outgoing
        self.value = nn.Linear(channels, 2 * hidden, bias=False)
        self.gate = nn.Linear(channels, 2 * hidden, bias=False)
        self.out = zero_linear(hidden, channels)

    def forward(
        self, pair: Float[Tensor, "batch res res channel"]
    ) -> Float[Tensor, "batch res res channel"]:
        """`pair` is normalised, and zero at padding."""
        return self.update(self.product(pair))

    def product(
        self, pair: Float[Tensor, "batch res res channel"]
    ) -> Float[Tensor, "hidden batch res res"]:
        def edges(rows: slice) -> Tensor:
            columns = pair[:, rows].flatten(0, 2).T
            gated = (self.value.weight @ columns) * (self.gate.weight @ columns).sigmoid_()
            return gated.view(-1, *pair[:, rows].shape[:3])

        left, right = in_bands(edges, pair, axis=2).unflatten(0, (2, -1)).unbind()
        return left @ right.mT if self.outgoing else left.mT @ right

    def update(
        self, product: Float[Tensor, "hidden batch row res"]
    ) -> Float[Tensor, "batch row res channel"]:
        return self.out(normalise(product.flatten(1).T)).unflatten(0, product.shape[1:])
