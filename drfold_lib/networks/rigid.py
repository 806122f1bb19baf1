"""Residue frames as tensors, for gradients to flow through."""

from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor

from drfold_lib.structure.frames import IDEAL_BEADS


@dataclass(frozen=True, eq=False)
class Rigid:
    """The counterpart of `structure.frames.Frames`, in Å."""

    rotation: Float[Tensor, "batch res 3 3"]
    translation: Float[Tensor, "batch res 3"]

    @classmethod
    def identity(cls, like: Float[Tensor, "batch res"]) -> "Rigid":
        rotation = torch.eye(3, device=like.device).expand(*like.shape, 3, 3)
        return cls(rotation, torch.zeros(*like.shape, 3, device=like.device))

    def apply(
        self, points: Float[Tensor, "#batch #res point 3"]
    ) -> Float[Tensor, "batch res point 3"]:
        return points @ self.rotation.mT + self.translation[..., None, :]

    def to_local(
        self, points: Float[Tensor, "batch #res point 3"]
    ) -> Float[Tensor, "batch res point 3"]:
        """The inverse of `apply`."""
        return (points - self.translation[..., None, :]) @ self.rotation

    def moved(self, step: Float[Tensor, "batch res 6"]) -> "Rigid":
        """Turn by the Gibbs vector `step[:3]` and shift by `step[3:]`, both in the local frame."""
        turn, shift = step.split(3, dim=-1)
        eye = torch.eye(3, device=step.device)
        skew = torch.linalg.cross(eye.expand(*turn.shape, 3), turn[..., None, :])
        rotation = eye + 2 * (skew + skew @ skew) / (1 + turn.square().sum(-1))[..., None, None]
        return Rigid(self.rotation @ rotation, self.apply(shift[..., None, :])[..., 0, :])

    @property
    def beads(self) -> Float[Tensor, "batch res 3 3"]:
        return self.apply(self.translation.new_tensor(IDEAL_BEADS))


def nearest_rotation(matrix: Float[Tensor, "*any 3 3"]) -> Float[Tensor, "*any 3 3"]:
    """Symmetric orthogonalisation by SVD."""
    left, _, right = torch.linalg.svd(matrix)
    left[..., 2] *= torch.linalg.det(left @ right).sign()[..., None]
    return left @ right
