"""From input features, and from the last cycle, to the two representations (Fig. 1B)."""

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn import functional

from drfold_lib.features.evidence import COUPLING_CHANNELS, PROFILE_CHANNELS, STEM_CHANNELS
from drfold_lib.features.inputs import OFFSET_BINS, PAIR_CHANNELS, PATH_BINS
from drfold_lib.networks.layers import in_bands, normalise, zero_linear
from drfold_lib.structure.nucleotides import LETTERS

_CONTEXT = 7
_SHORTCUT_REACHES = (1.0, 2.0, 4.0, 7.0, 12.0, 20.0)
_RECYCLED_EDGES = torch.arange(4.0, 42.0, 2.0)


def _table(rows: int, channels: int) -> nn.Embedding:
    table = nn.Embedding(rows, channels)
    nn.init.normal_(table.weight, std=0.3)
    return table


def _rows(
    table: Float[Tensor, "row channel"], index: Int[Tensor, "*any"]
) -> Float[Tensor, "*any channel"]:
    """Training multiplies, since a look-up's gradient piles every pair onto a few rows."""
    if not torch.is_grad_enabled():
        return functional.embedding(index.int(), table)
    return (index[..., None] == torch.arange(len(table), device=index.device)).float() @ table


class Embedding(nn.Module):
    """Unlike the paper's, it sees neighbouring letters and paths through pairs, and no absolute
    position, which would not carry over to lengths beyond the crops."""

    def __init__(self, channels: int, pair_channels: int) -> None:
        super().__init__()
        self.context = nn.Conv1d(len(LETTERS) + 4, channels, _CONTEXT, padding=_CONTEXT // 2)
        self.sides = nn.Linear(channels, 2 * pair_channels)
        self.channels = nn.Linear(PAIR_CHANNELS, pair_channels, bias=False)
        self.letter_pairs = _table(len(LETTERS) ** 2, pair_channels)
        self.offset = _table(OFFSET_BINS, pair_channels)
        self.path = _table(PATH_BINS, pair_channels)

    def forward(
        self, inputs: dict[str, Tensor]
    ) -> tuple[Float[Tensor, "batch res channel"], Float[Tensor, "batch res res pair_channel"]]:
        letters = inputs["letters"]
        one_hot = [functional.one_hot(letters, len(LETTERS)), functional.one_hot(inputs["ends"], 4)]
        residues = torch.cat(one_hot, dim=-1) * inputs["mask"][..., None]
        single = functional.relu(self.context(residues.mT).mT)
        first, second = self.sides(single).chunk(2, dim=-1)

        def embedded(rows: slice) -> Tensor:
            both = letters[:, rows, None] * len(LETTERS) + letters[:, None]
            tables = (
                _rows(self.letter_pairs.weight, both)
                + _rows(self.offset.weight, inputs["offset"][:, rows])
                + _rows(self.path.weight, inputs["path"][:, rows])
            )
            sides = first[:, rows, None] + second[:, None]
            return self.channels(inputs["channels"][:, rows]) + sides + tables.to(sides.dtype)

        return single, in_bands(embedded, inputs["path"])


class ShortcutEmbedding(nn.Module):
    """Steps by way of a known contact. It reaches far pairs at once, as one marked pair cannot."""

    def __init__(self, pair_channels: int) -> None:
        super().__init__()
        self.shapes = zero_linear(len(_SHORTCUT_REACHES), pair_channels)
        bins = torch.arange(PATH_BINS + 1)[:, None]
        nearness = 4 * (1 - (bins - 1) / torch.tensor(_SHORTCUT_REACHES)).clamp(min=0) * (bins > 0)
        self.nearness = nn.Buffer(nearness, persistent=False)

    def forward(
        self, shortcut: Int[Tensor, "batch res res"]
    ) -> Float[Tensor, "batch res res pair_channel"]:
        return _rows(self.shapes(self.nearness).float(), shortcut)


class EvidenceEmbedding(nn.Module):
    """Possible stems, and an alignment's couplings and profile."""

    def __init__(self, pair_channels: int) -> None:
        super().__init__()
        self.pairs = zero_linear(STEM_CHANNELS + COUPLING_CHANNELS, pair_channels)
        self.sides = zero_linear(PROFILE_CHANNELS, 2 * pair_channels)

    def forward(self, inputs: dict[str, Tensor]) -> Float[Tensor, "batch res res pair_channel"]:
        if "couplings" not in inputs:
            return functional.linear(inputs["stems"], self.pairs.weight[:, :STEM_CHANNELS])
        rows, columns = self.sides(inputs["profile"]).chunk(2, dim=-1)
        pairs = self.pairs(torch.cat([inputs["stems"], inputs["couplings"]], dim=-1))
        return pairs + rows[:, :, None] + columns[:, None]


class Recycling(nn.Module):
    """Updates from the last cycle's representations and, if it made any, its N-N distances."""

    def __init__(self, channels: int, pair_channels: int, embedded_channels: int) -> None:
        super().__init__()
        self.single = zero_linear(channels, channels)
        self.pair = zero_linear(pair_channels, embedded_channels)
        self.distance = _table(len(_RECYCLED_EDGES) + 1, embedded_channels)

    def forward(
        self,
        single: Float[Tensor, "batch res channel"],
        pair: Float[Tensor, "batch res res pair_channel"],
        nitrogens: Float[Tensor, "batch res 3"] | None,
    ) -> tuple[Float[Tensor, "batch res channel"], Float[Tensor, "batch res res embedded"]]:
        update = self.pair(pair)
        if nitrogens is not None:
            distance = (nitrogens[:, :, None] - nitrogens[:, None]).norm(dim=-1)
            bins = torch.bucketize(distance, _RECYCLED_EDGES.to(distance))
            update = update + self.distance(bins).to(update.dtype)
        return self.single(normalise(single)), update
