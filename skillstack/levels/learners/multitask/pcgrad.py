"""Gradient surgery (Yu et al. 2020)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from skillstack.levels.learners.multitask.gradients import (
    TaskGradients,
    gradients_of,
    with_gradient,
)


def deconflicted(gradients: Tensor) -> Tensor:
    """Algorithm 1: each of [tasks, size] loses its part against every other, in a random order."""
    tasks = torch.arange(len(gradients), device=gradients.device)
    projected = gradients
    for others in torch.rand(len(tasks), len(tasks), device=tasks.device).argsort(0):
        against = gradients[others]
        conflict = (projected * against).sum(-1).clamp(max=0) * (others != tasks)
        share = conflict / against.square().sum(-1).clamp(min=1e-20)
        projected = projected - share[:, None] * against
    return projected


class PCGrad(TaskGradients):
    def forward(self, losses: Tensor, parameters: Sequence[Tensor]) -> Tensor:
        return with_gradient(deconflicted(gradients_of(losses, parameters)).mean(0), parameters)
