"""Aligned templates as pair features. The trunk learns how far to trust them."""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional

from drfold_lib.features.inputs import TEMPLATE_CHANNELS, TEMPLATE_SLOTS
from drfold_lib.networks.layers import zero_linear
from drfold_lib.networks.rigid import Rigid
from drfold_lib.structure.frames import IDEAL_BEADS, N

_HIDDEN = 24
#: N-N distances in Å that tell stacked, paired and merely close residues apart.
_CONTACTS = (4.5, 6.5, 8.9, 12.0)
_FEATURES = 7 + len(_CONTACTS)


class TemplateEmbedding(nn.Module):
    """Joins the trunk's input, and its output too, so that exact distances need not survive it."""

    def __init__(self, embedded_channels: int, pair_channels: int) -> None:
        super().__init__()
        self.geometry = nn.Linear(_FEATURES, _HIDDEN)
        self.sides = nn.Linear(TEMPLATE_CHANNELS, 2 * _HIDDEN, bias=False)
        self.to_input = zero_linear(TEMPLATE_SLOTS * _HIDDEN, embedded_channels)
        self.to_output = zero_linear(TEMPLATE_SLOTS * _HIDDEN, pair_channels)
        self.nitrogen = nn.Buffer(torch.tensor(IDEAL_BEADS[[N]]).float(), persistent=False)

    def forward(self, inputs: dict[str, Tensor]) -> Float[Tensor, "batch res res hidden"]:
        slots = []
        for slot in range(TEMPLATE_SLOTS):
            frames = Rigid(
                inputs["template_rotation"][:, :, slot], inputs["template_centre"][:, :, slot]
            )
            channels = inputs["template_channels"][:, :, slot]
            rows, columns = self.sides(channels).chunk(2, dim=-1)
            hidden = (
                self.geometry(_pair_features(frames, self.nitrogen))
                + rows[:, :, None]
                + columns[:, None]
            )
            aligned = channels[..., :1].to(hidden.dtype)
            slots.append(functional.relu(hidden) * (aligned[:, :, None] * aligned[:, None]))
        return torch.cat(slots, dim=-1)


def _pair_features(
    frames: Rigid, nitrogen: Float[Tensor, "1 3"]
) -> Float[Tensor, "batch res res feature"]:
    with torch.autocast(frames.rotation.device.type, enabled=False):
        seen, nitrogens = frames.to_local(frames.translation[:, None]), frames.apply(nitrogen)
        distance = seen.norm(dim=-1) + 1
        direction = (seen / distance[..., None]).unbind(-1)
        apart = (nitrogens - nitrogens.transpose(1, 2)).norm(dim=-1)
        features = [2 * (distance / 20).log(), *direction, *(axis.mT for axis in direction)]
        features += [(1 - (apart - contact).abs() / 2.5).clamp(min=0) for contact in _CONTACTS]
        return torch.stack(features, dim=-1)
