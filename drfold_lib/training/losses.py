"""The paper's losses (eq. 1-4), and those of the layout and contact heads."""

import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn import functional

from drfold_lib.networks.heads import Layout
from drfold_lib.networks.network import Network, Output
from drfold_lib.networks.rigid import Rigid
from drfold_lib.structure.geometry import DIHEDRALS, DISTANCES
from drfold_lib.training.batches import Batch
from drfold_lib.training.labels import UNLABELLED, pair_importance

WEIGHTS = {
    "fape": 1.5,
    "e2e": 0.6,
    **dict.fromkeys(DISTANCES, 1.0),
    **dict.fromkeys(DIHEDRALS, 0.5),
    "position": 2.0,
    "distance": 3.0,
    "pairing": 2.5,
    "contact": 4.0,
}
#: In Å: where FAPE is clamped, and the length that counts as a loss of 1.
_FAPE_CLAMP, _FAPE_UNIT = 30.0, 10.0
_EPSILON = 1e-3


def losses(network: Network, output: Output, batch: Batch) -> dict[str, Tensor]:
    """Each term of `WEIGHTS` that this output has, and their weighted sum as `loss`."""
    count = (batch["nn"] != UNLABELLED).sum().clamp(min=1)
    terms = {
        name: functional.cross_entropy(logits, batch[name], reduction="sum") / count
        for name, logits in network.binned(output.pair, batch["chosen"]).items()
    }
    if network.contacts is not None:
        terms["contact"] = contact_loss(network.contacts(output.pair), batch)
    with torch.autocast(output.pair.device.type, enabled=False):
        true = Rigid(batch["rotation"], batch["translation"])
        placed = batch["placed"][:, :, None] * batch["placed"][:, None]
        terms |= _layout_losses(output.layout, true, placed, batch)
        if output.trajectory:
            terms["fape"] = fape(output.trajectory, true, placed)
    return terms | {
        "loss": torch.stack([WEIGHTS[name] * term for name, term in terms.items()]).sum()
    }


def contact_loss(logits: Float[Tensor, "batch res res"], batch: Batch) -> Tensor:
    """Cross-entropy for each residue, since contacts grow with the length and not its square."""
    judged = batch["judged"].triu(1)
    entropy = functional.binary_cross_entropy_with_logits(
        logits, batch["contact"].float(), reduction="none"
    )
    return (entropy * judged).sum() / batch["mask"].sum()


def fape(trajectory: list[Rigid], true: Rigid, placed: Float[Tensor, "batch res res"]) -> Tensor:
    """Frame-aligned point error (eq. 2), as a mean over pairs, beads and iterations."""

    def seen(frames: Rigid) -> Float[Tensor, "batch res 3 bead"]:
        inverse = frames.rotation.mT
        return (
            inverse @ frames.beads.flatten(1, 2).mT[:, None]
            - inverse @ frames.translation[..., None]
        )

    target, weight = seen(true), placed.repeat_interleave(3, dim=-1)
    errors = (((seen(frames) - target).square().sum(2) + _EPSILON).sqrt() for frames in trajectory)
    return (
        torch.stack([_mean(e.clamp(max=_FAPE_CLAMP), weight) for e in errors]).mean() / _FAPE_UNIT
    )


def _layout_losses(
    layout: Layout, true: Rigid, placed: Float[Tensor, "batch res res"], batch: Batch
) -> dict[str, Tensor]:
    position = true.to_local(true.translation[:, None])
    own = torch.arange(placed.shape[1], device=placed.device)
    others = placed * (own[:, None] != own)
    miss = ((layout.position - position).square().sum(-1) + _EPSILON).sqrt()
    log_ratio = (layout.distance / position.norm(dim=-1).clamp(min=1)).log()
    partner = layout.pairing.gather(-1, (own + batch["partner_step"])[..., None])[..., 0]
    return {
        # A Laplace likelihood, so that `error` learns the expected miss.
        "position": _mean(
            miss / layout.error + layout.error.log(), others * pair_importance(batch["path"])
        ),
        "distance": _mean(log_ratio.abs(), others),
        "pairing": _mean(-partner, batch["pairing_trust"]),
    }


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    """The weighted mean within each sample, averaged over the batch."""
    return ((values * weight).flatten(1).sum(1) / weight.flatten(1).sum(1).clamp(min=1)).mean()
