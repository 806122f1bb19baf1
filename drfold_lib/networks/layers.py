"""Small layers that the pyramid and the transformer share."""

from collections.abc import Callable
from typing import Any

from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint


def zero_linear(inputs: int, outputs: int) -> nn.Linear:
    """The last layer of a residual branch, which starts as no change."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


def normalise(x: Float[Tensor, "*any channel"]) -> Float[Tensor, "*any channel"]:
    """Layer normalisation. Its scale and shift are left to the linear layer that follows."""
    return functional.layer_norm(x, x.shape[-1:])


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
        side, channels = pair.shape[2:]
        columns = pair.reshape(-1, channels).T
        edges = (self.value.weight @ columns) * (self.gate.weight @ columns).sigmoid_()
        left, right = edges.view(2, -1, side, side).unbind()
        product = left @ right.mT if self.outgoing else left.mT @ right
        return self.out(normalise(product.view(self.out.in_features, -1).T)).view(pair.shape)
