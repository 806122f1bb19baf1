"""SPOT-RNA-2D's trunk (its Fig. 1B)."""

from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional

from drfold_lib.networks.layers import normalise, run_block

_DROPOUT = 0.5


class _Convolution(nn.Conv2d):
    """3 x 3, on channels that come last, and blind to the padding."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels, 3, padding=1)

    def masked(
        self, pair: Float[Tensor, "batch res res channel"], mask: Float[Tensor, "batch res res 1"]
    ) -> Float[Tensor, "batch res res channel"]:
        return self((pair * mask).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class ResidualBlock(nn.Module):
    """Block A: two pre-activated convolutions."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = _Convolution(channels), _Convolution(channels)
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(
        self, pair: Float[Tensor, "batch res res channel"], mask: Float[Tensor, "batch res res 1"]
    ) -> Float[Tensor, "batch res res channel"]:
        hidden = self.first.masked(normalise(functional.elu(pair)), mask)
        return pair + self.second.masked(self.dropout(normalise(functional.elu(hidden))), mask)


class ResNet(nn.Module):
    """It reads our embedding, of which the paper's outer concatenation is a part."""

    def __init__(self, channels: int, blocks: int) -> None:
        super().__init__()
        self.start = _Convolution(channels)
        self.blocks = nn.ModuleList(ResidualBlock(channels) for _ in range(blocks))

    def forward(
        self,
        pair: Float[Tensor, "batch res res channel"],
        mask: Float[Tensor, "batch res res 1"],
        recompute: bool,
    ) -> Float[Tensor, "batch res res channel"]:
        pair = self.start.masked(pair, mask)
        for block in self.blocks:
            pair = run_block(block, recompute, pair, mask)
        return pair
