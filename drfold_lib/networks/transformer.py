"""The paper's RNA transformer block (Fig. 1C)."""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional

from drfold_lib.networks.layers import Transition, TriangleProduct, normalise, zero_linear

HEAD_CHANNELS = 8
_OUTER_CHANNELS = 12
#: Rows of triangle attention done at once. Their logits are what would make memory cubic.
_ROWS_AT_ONCE = 16
MASKED_LOGIT = -1e4


class RowAttention(nn.Module):
    """Gated self-attention along each row, biased by the pair representation."""

    def __init__(self, channels: int, pair_channels: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Linear(channels, 4 * heads * HEAD_CHANNELS, bias=False)
        self.bias = nn.Linear(pair_channels, heads, bias=False)
        self.out = zero_linear(heads * HEAD_CHANNELS, channels)

    def forward(
        self,
        rows: Float[Tensor, "batch row res channel"],
        pair: Float[Tensor, "batch res res pair_channel"],
        mask: Float[Tensor, "batch res"],
    ) -> Float[Tensor, "batch row res channel"]:
        bias = self.bias(normalise(pair)).permute(0, 3, 1, 2)
        bias = (bias + (MASKED_LOGIT * (1 - mask[:, None, None])).to(bias.dtype))[:, None]
        updates = []
        for chunk in rows.split(_ROWS_AT_ONCE, dim=1):
            projected = self.project(normalise(chunk)).unflatten(-1, (4, self.heads, HEAD_CHANNELS))
            query, key, value, gate = projected.permute(3, 0, 1, 4, 2, 5)
            attended = functional.scaled_dot_product_attention(query, key, value, bias)
            updates.append(self.out((attended * torch.sigmoid(gate)).transpose(2, 3).flatten(3)))
        return torch.cat(updates, dim=1)


class OuterProduct(nn.Module):
    """From the sequence to the pair representation, without the L x L x 144 product in memory."""

    def __init__(self, channels: int, pair_channels: int) -> None:
        super().__init__()
        self.project = nn.Linear(channels, 2 * _OUTER_CHANNELS)
        self.out = zero_linear(_OUTER_CHANNELS, _OUTER_CHANNELS * pair_channels)

    def forward(
        self, single: Float[Tensor, "batch res channel"]
    ) -> Float[Tensor, "batch res res pair_channel"]:
        left, right = self.project(normalise(single)).chunk(2, dim=-1)
        return right[:, None] @ self.out(left).unflatten(-1, (_OUTER_CHANNELS, -1))


class TransformerBlock(nn.Module):
    def __init__(self, channels: int, pair_channels: int) -> None:
        super().__init__()
        self.attention = RowAttention(channels, pair_channels, heads=8)
        self.transition = Transition(channels)
        self.outer = OuterProduct(channels, pair_channels)
        self.outgoing = TriangleProduct(pair_channels, pair_channels // 2, outgoing=True)
        self.incoming = TriangleProduct(pair_channels, pair_channels // 2, outgoing=False)
        self.starting = RowAttention(pair_channels, pair_channels, heads=4)
        self.ending = RowAttention(pair_channels, pair_channels, heads=4)
        self.pair_transition = Transition(pair_channels)

    def forward(
        self,
        single: Float[Tensor, "batch res channel"],
        pair: Float[Tensor, "batch res res pair_channel"],
        mask: Float[Tensor, "batch res"],
    ) -> tuple[Float[Tensor, "batch res channel"], Float[Tensor, "batch res res pair_channel"]]:
        pair_mask = (mask[:, :, None] * mask[:, None])[..., None].to(pair.dtype)
        single = single + self.attention(single[:, None], pair, mask)[:, 0]
        single = single + self.transition(single)
        pair = pair + self.outer(single)
        pair = pair + self.outgoing(normalise(pair) * pair_mask)
        pair = pair + self.incoming(normalise(pair) * pair_mask)
        pair = pair + self.starting(pair, pair, mask)
        flipped = pair.transpose(1, 2)
        pair = pair + self.ending(flipped, flipped, mask).transpose(1, 2)
        return single, pair + self.pair_transition(pair)
