"""What is read off the pair representation."""

from dataclasses import dataclass

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn import functional

from drfold_lib.networks.layers import in_bands, zero_linear
from drfold_lib.networks.transformer import MASKED_LOGIT

_TYPICAL_DISTANCE = 20.0
_MIN_ERROR = 0.3
#: About one pair in eight is a contact.
_CONTACT_PRIOR = -2.0


class BinnedHead(nn.Module):
    """Logits over the bins of each of several geometries, for chosen pairs with i < j."""

    def __init__(self, channels: int, bin_counts: dict[str, int]) -> None:
        super().__init__()
        self.hidden = nn.Linear(2 * channels, 2 * channels)
        self.logits = nn.ModuleDict(
            {name: nn.Linear(2 * channels, n) for name, n in bin_counts.items()}
        )

    def forward(
        self, pair: Float[Tensor, "batch res res channel"], chosen: Int[Tensor, "pair 3"]
    ) -> dict[str, Float[Tensor, "pair bin"]]:
        """A row of `chosen` is the sample, i and j."""
        side = pair.shape[1]
        sample, i, j = chosen.T
        rows = torch.stack([(sample * side + i) * side + j, (sample * side + j) * side + i], dim=1)
        both = (
            pair.flatten(0, 2).index_select(0, rows.flatten()).view(len(chosen), 2 * pair.shape[-1])
        )
        hidden = functional.relu(self.hidden(both.to(self.hidden.weight.dtype)))
        return {name: layer(hidden).float() for name, layer in self.logits.items()}


class ContactHead(nn.Module):
    """Symmetric logits of two residues' being in contact."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(channels, channels)
        self.out = zero_linear(channels, 1)

    def forward(
        self, pair: Float[Tensor, "batch res res channel"]
    ) -> Float[Tensor, "batch res res"]:
        def one_sided(rows: slice) -> Tensor:
            return self.out(self.hidden(pair[:, rows].to(self.hidden.weight.dtype)).relu_())

        logits = in_bands(one_sided, pair)[..., 0].float()
        return logits + logits.mT + _CONTACT_PRIOR


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each residue i expects each residue j; lengths in Å."""

    #: The centroid of j in the frame of i.
    position: Float[Tensor, "batch res res 3"]
    #: The expected length of the error in `position`.
    error: Float[Tensor, "batch res res"]
    distance: Float[Tensor, "batch res res"]
    #: Over j, the log-probability of being i's canonical partner; j = i means unpaired.
    pairing: Float[Tensor, "batch res res"]


class LayoutHead(nn.Module):
    """Not in the paper: dense targets that teach a small trunk orientation and handedness."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(channels, channels)
        self.out = zero_linear(channels, 6)

    def forward(
        self, pair: Float[Tensor, "batch res res channel"], mask: Float[Tensor, "batch res"]
    ) -> Layout:
        def raw(rows: slice) -> Tensor:
            hidden = self.hidden(pair[:, rows]).relu_()
            return (self.out.weight @ hidden.flatten(0, 2).T).view(6, *hidden.shape[:3])

        *direction, error, distance, pairing = in_bands(raw, pair, axis=2).float().unbind()
        distance = _TYPICAL_DISTANCE * distance.clamp(max=3).exp()
        pairing = pairing + pairing.mT + MASKED_LOGIT * (1 - mask[:, None])
        return Layout(
            position=torch.stack([axis * distance.detach() for axis in direction], dim=-1),
            error=_MIN_ERROR + _TYPICAL_DISTANCE / 2 * error.clamp(max=3).exp(),
            distance=distance,
            pairing=pairing.log_softmax(-1),
        )
