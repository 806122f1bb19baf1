"""Muon for the hidden matrices and Adam for the rest, as one optimiser.

The paper uses Adam alone. `torch.optim.Muon` takes neither convolutions nor the other parameters,
and treats one matrix at a time, which for ours costs more than the arithmetic.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor, nn

_MOMENTUM = 0.95
#: The quintic Newton-Schulz iteration of Jordan et al. (2024).
_COEFFICIENTS, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5
#: Gives an update the size of Adam's, so that both share a learning rate (Liu et al. 2025).
_UPDATE_SIZE = 0.2
_MIN_SIDE = 16
#: Nearly every gradient is longer, so one badly predicted sample cannot take over the momentum.
_MAX_GRADIENT = 1.0


class Muon(torch.optim.AdamW):
    def __init__(self, network: nn.Module, rate: float, decay: float, dtype: torch.dtype) -> None:
        layers = [m for m in network.modules() if isinstance(m, nn.Linear | nn.Conv2d)]
        matrices = [layer.weight for layer in layers if min(layer.weight.shape[:2]) >= _MIN_SIDE]
        rest = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
        groups = [
            {"params": rest, "weight_decay": 0.0},
            {"params": matrices, "weight_decay": decay},
        ]
        super().__init__(groups, rate, betas=(0.9, 0.99), fused=True)
        self.dtype = dtype

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure is not None else None
        everything = [p for group in self.param_groups for p in group["params"]]
        nn.utils.clip_grad_norm_(everything, _MAX_GRADIENT, foreach=True)
        group = self.param_groups.pop()
        try:
            super().step()
        finally:
            self.param_groups.append(group)
        rate = torch.full((), group["lr"], device=everything[0].device)
        self.step_matrices({"rate": rate})
        return loss

    @torch.no_grad()
    def step_matrices(self, given: dict[str, Tensor]) -> Tensor:
        """The learning rate is a tensor, so that a GPU can replay the step."""
        group, rate = self.param_groups[-1], given["rate"]
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                if not self.state[weight]:
                    # Adam expects a step count in every state that it loads.
                    self.state[weight].update(
                        momentum=torch.zeros_like(weight), step=torch.zeros(())
                    )
                by_shape[weight.shape].append(weight)
        for shape, weights in by_shape.items():
            gradients: list[Any] = [weight.grad for weight in weights]
            momenta = [self.state[weight]["momentum"] for weight in weights]
            torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
            ahead = torch.stack(torch._foreach_lerp(gradients, momenta, _MOMENTUM))
            updates = _orthogonalise(ahead.flatten(2).to(self.dtype))
            size = _UPDATE_SIZE * max(updates.shape[1:]) ** 0.5
            steps = torch.stack(weights).mul_(group["weight_decay"])
            steps.add_(updates.reshape(-1, *shape), alpha=size).mul_(rate)
            torch._foreach_sub_(weights, steps.unbind())
        return rate


def _orthogonalise(x: Float[Tensor, "matrix row column"]) -> Float[Tensor, "matrix row column"]:
    if x.shape[1] > x.shape[2]:
        return _orthogonalise(x.mT.contiguous()).mT
    a, b, c = _COEFFICIENTS
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
