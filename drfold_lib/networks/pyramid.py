"""A U-shaped stack of convolutional pair blocks, the compact stand-in for the transformer.

Helices make a pair map smooth over a few residues, so most of the depth works on a half or a
quarter of the side, where a triangle product costs an eighth or a sixty-fourth.
"""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from drfold_lib.networks.layers import (
    Transition,
    TriangleProduct,
    in_bands,
    normalise,
    run_block,
    zero_linear,
)
from drfold_lib.networks.presets import Level


def _masked(pair: Tensor, mask: Tensor) -> Tensor:
    return in_bands(lambda rows: normalise(pair[:, rows]) * mask[:, rows], pair)


class PairBlock(nn.Module):
    """A 3 x 3 convolution beside a triangle product, then a transition."""

    def __init__(self, level: Level, index: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(level.channels, level.channels, 3, padding=1, bias=False)
        self.mix = zero_linear(level.channels, level.channels)
        self.triangle = TriangleProduct(level.channels, level.triangle_channels, index % 2 == 0)
        self.transition = Transition(level.channels)

    def forward(
        self, pair: Float[Tensor, "batch res res channel"], mask: Float[Tensor, "batch res res 1"]
    ) -> Float[Tensor, "batch res res channel"]:
        normalised = _masked(pair, mask)
        product = self.triangle.product(normalised)
        local = self.convolution(normalised.permute(0, 3, 1, 2)).relu_().permute(0, 2, 3, 1)
        del normalised

        def updated(rows: slice) -> Tensor:
            mixed = pair[:, rows] + self.mix(local[:, rows])
            mixed = mixed + self.triangle.update(product[:, :, rows])
            return mixed + self.transition(mixed)

        return in_bands(updated, pair, overwrite=True)


class Pyramid(nn.Module):
    """The first of `levels`, with the others nested inside it. The side must halve evenly.

    What the coarser levels found joins the last blocks and also bypasses them, so the output has
    twice the level's channels, except at the coarsest.
    """

    def __init__(self, levels: tuple[Level, ...]) -> None:
        super().__init__()
        level, *coarser = levels
        count = level.blocks_down + level.blocks_up
        self.blocks = nn.ModuleList(PairBlock(level, index) for index in range(count))
        self.turn = level.blocks_down
        self.inner = Pyramid(tuple(coarser)) if coarser else None
        self.outputs: int = level.channels * (2 if coarser else 1)
        if self.inner is not None:
            self.down = nn.Linear(4 * level.channels, coarser[0].channels)
            self.up = nn.Linear(self.inner.outputs, 4 * self.outputs, bias=False)

    def forward(
        self,
        pair: Float[Tensor, "batch res res channel"],
        mask: Float[Tensor, "batch res res 1"],
        recompute: bool,
    ) -> Float[Tensor, "batch res res output"]:
        for block in self.blocks[: self.turn]:
            pair = run_block(block, recompute, pair, mask)
        if self.inner is None:
            return pair
        coarse = self.inner(self.coarsen(pair, mask), mask[:, ::2, ::2].contiguous(), recompute)
        pair, bypassing = self.refine(pair, coarse)
        del coarse
        for block in self.blocks[self.turn :]:
            pair = run_block(block, recompute, pair, mask)
        return torch.cat([pair, bypassing], dim=-1)

    def coarsen(
        self, pair: Float[Tensor, "batch res res channel"], mask: Float[Tensor, "batch res res 1"]
    ) -> Float[Tensor, "batch half half coarse_channel"]:
        tiles = _masked(pair, mask).unflatten(2, (-1, 2)).unflatten(1, (-1, 2))
        # A view would cost the next block a compilation of its own.
        return self.down(tiles.transpose(2, 3).flatten(3)).clone()

    def refine(
        self,
        pair: Float[Tensor, "batch res res channel"],
        coarse: Float[Tensor, "batch half half coarse_channel"],
    ) -> tuple[Float[Tensor, "batch res res channel"], Float[Tensor, "batch res res channel"]]:
        """`pair` with what joins it, and what bypasses the last blocks."""

        def spread(rows: slice) -> Tensor:
            tiles = self.up(normalise(coarse[:, rows])).unflatten(-1, (2, 2, 2, -1))
            return tiles.permute(3, 0, 1, 4, 2, 5, 6)

        joining, bypassing = in_bands(spread, coarse, axis=2).reshape(2, *pair.shape).unbind()
        joined = in_bands(lambda rows: pair[:, rows] + joining[:, rows], pair, overwrite=True)
        return joined, bypassing
