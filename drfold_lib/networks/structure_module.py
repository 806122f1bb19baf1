"""The structure module (Fig. 1D): invariant point attention moves one frame a nucleotide."""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional

from drfold_lib.networks.layers import Transition, normalise, zero_linear
from drfold_lib.networks.presets import Preset
from drfold_lib.networks.rigid import Rigid
from drfold_lib.networks.transformer import MASKED_LOGIT

_HEAD_CHANNELS, _QUERY_POINTS, _VALUE_POINTS = 16, 4, 6
#: Å in one unit of the network's coordinates.
_UNIT = 10.0


class PointAttention(nn.Module):
    """Invariant point attention (Jumper et al. 2021, algorithm 22)."""

    def __init__(self, channels: int, pair_channels: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.scalars = nn.Linear(channels, heads * 3 * _HEAD_CHANNELS, bias=False)
        self.points = nn.Linear(channels, heads * (2 * _QUERY_POINTS + _VALUE_POINTS) * 3)
        self.bias = nn.Linear(pair_channels, heads, bias=False)
        self.sharpness = nn.Parameter(torch.zeros(heads, 1, 1))
        self.out = zero_linear(
            heads * (_HEAD_CHANNELS + 4 * _VALUE_POINTS + pair_channels), channels
        )

    def forward(
        self,
        single: Float[Tensor, "batch res channel"],
        pair: Float[Tensor, "batch res res pair_channel"],
        bias: Float[Tensor, "batch head res res"],
        frames: Rigid,
    ) -> Float[Tensor, "batch res channel"]:
        def by_head(x: Tensor) -> Tensor:
            return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)

        query, key, value = by_head(self.scalars(single)).chunk(3, dim=-1)
        points = frames.apply(_UNIT * self.points(single).unflatten(-1, (-1, 3))) / _UNIT
        sizes = [3 * _QUERY_POINTS, 3 * _QUERY_POINTS, 3 * _VALUE_POINTS]
        query_points, key_points, value_points = by_head(points.flatten(2)).split(sizes, dim=-1)
        # Minus half the squared distance, less the query's own square, which softmax ignores.
        closeness = query_points @ key_points.mT - key_points.square().sum(-1)[:, :, None] / 2
        closeness = (
            closeness * functional.softplus(self.sharpness) * (2 / (9 * _QUERY_POINTS)) ** 0.5
        )
        attention = ((query @ key.mT / _HEAD_CHANNELS**0.5 + closeness) / 3**0.5 + bias).softmax(-1)
        seen = (attention @ value_points).transpose(1, 2).flatten(2).unflatten(-1, (-1, 3))
        seen = frames.to_local(_UNIT * seen) / _UNIT
        gathered = [
            (attention @ value).transpose(1, 2),
            attention.transpose(1, 2) @ pair,
            seen,
            (seen.square().sum(-1) + 1e-6).sqrt(),
        ]
        return self.out(torch.cat([part.flatten(2) for part in gathered], dim=-1))


class StructureModule(nn.Module):
    """Iterations share their weights. Runs in float32: bfloat16 is too coarse for coordinates."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        channels = preset.structure_channels
        self.iterations = preset.structure_iterations
        self.enter = nn.Linear(preset.single_channels + preset.pair_channels, channels)
        self.attention = PointAttention(channels, preset.pair_channels, preset.point_heads)
        self.transition = Transition(channels)
        self.step = zero_linear(channels, 6)
        # From a laid-out start the frames need only small corrections.
        self.reach = 0.1 if preset.start_from_pairs else 1.0

    def forward(
        self,
        single: Float[Tensor, "batch res channel"],
        pair: Float[Tensor, "batch res res pair_channel"],
        mask: Float[Tensor, "batch res"],
        frames: Rigid,
    ) -> list[Rigid]:
        """The frames after each iteration."""
        single = self.enter(
            torch.cat([normalise(single), pair.diagonal(dim1=1, dim2=2).mT], dim=-1)
        )
        bias = self.attention.bias(pair).permute(0, 3, 1, 2) + MASKED_LOGIT * (
            1 - mask[:, None, None]
        )
        scale = self.reach * single.new_tensor([1, 1, 1, _UNIT, _UNIT, _UNIT])
        trajectory = []
        for _ in range(self.iterations):
            single = single + self.attention(normalise(single), pair, bias, frames)
            single = single + self.transition(single)
            trajectory.append(frames.moved(self.step(normalise(single)) * scale))
            frames = Rigid(trajectory[-1].rotation.detach(), trajectory[-1].translation)
        return trajectory
