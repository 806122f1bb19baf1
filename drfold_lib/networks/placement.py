"""One set of frames from the pairwise layout, as the structure module's start."""

import torch
from jaxtyping import Float
from torch import Tensor

from drfold_lib.networks.heads import Layout
from drfold_lib.networks.rigid import Rigid, nearest_rotation

_ROUNDS = 12
#: The power of the expected error that a pair's weight falls with.
_TRUST = 2


@torch.no_grad()
def place(layout: Layout, mask: Float[Tensor, "batch res"]) -> Rigid:
    """Scale the distances into 3D, pick the better hand, and fit turns and positions in turn."""
    length = mask.shape[1]
    eye = torch.eye(length, device=mask.device)
    present = mask[:, :, None] * mask[:, None] * (1 - eye)
    weight = present / layout.error**_TRUST
    both = weight + weight.mT
    # The small ridge pins the centroid, and the padding.
    laplacian = torch.diag_embed(both.sum(-1)) - both + 1e-5 * eye
    factor = torch.linalg.cholesky(laplacian.double())
    pulls = weight[..., None] * layout.position

    def spread(points: Tensor) -> Tensor:
        """For each i, the weighted sum over j of (x_j - x_i) times its expected position."""
        return points.mT[:, None] @ pulls - points[..., None] * pulls.sum(2)[..., None, :]

    points = _scale_classically((layout.distance + layout.distance.mT) / 2 * present, mask)
    # Mirroring flips the determinant, which a proper rotation needs to be positive.
    fit = spread(points)
    hand = (torch.linalg.svdvals(fit)[..., 2] * torch.linalg.det(fit).sign()).sum(-1)
    points = points * torch.where(hand < 0, -1.0, 1.0)[:, None, None]
    for _ in range(_ROUNDS):
        forces = pulls @ nearest_rotation(spread(points)).mT
        points = torch.cholesky_solve((forces.sum(1) - forces.sum(2)).double(), factor).float()
    return Rigid(nearest_rotation(spread(points)), points)


def _scale_classically(
    distance: Float[Tensor, "batch res res"], mask: Float[Tensor, "batch res"]
) -> Float[Tensor, "batch res 3"]:
    share = (mask / mask.sum(-1, keepdim=True))[:, None]
    gram = -0.5 * distance.square()
    gram = gram - share @ gram
    gram = (gram - gram @ share.mT) * mask[:, :, None] * mask[:, None]
    values, vectors = torch.linalg.eigh(gram.double())
    return (vectors[..., -3:] * values[:, None, -3:].clamp(min=0).sqrt()).float()
