"""Weights on the tasks' losses that balance their gradients (Chen et al. 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from skillstack.core import distributed
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import LearningRate
from skillstack.core.settings import NotNegative, Settings, takes_settings
from skillstack.levels.learners.multitask.gradients import (
    TaskGradients,
    gradients_of,
    with_gradient,
)


@dataclass(frozen=True)
class GradNormSettings(Settings):
    asymmetry: NotNegative = 0.5
    """How much more gradient a task gets for lagging. Use 0 for an actor."""
    learning_rate: LearningRate = 0.01
    """Of the tasks' weights."""


def gradnorm_loss(norms: Tensor, progress: Tensor, asymmetry: float) -> Tensor:
    """Equation 2. norms: of the weighted gradients; progress: each loss over its first."""
    target = norms.mean().detach() * (progress / progress.mean()) ** asymmetry
    return (norms - target).abs().sum()


class GradNorm(TaskGradients):
    """With `asymmetry` above 0, a task whose loss has fallen less gets a larger gradient.

    That presumes losses that fall towards 0, as a critic's do. For an actor's, use 0.
    """

    first_losses: Tensor

    @takes_settings
    def __init__(self, tasks: int, settings: GradNormSettings):
        super().__init__(tasks)
        self.asymmetry, self.logits = settings.asymmetry, nn.Parameter(torch.zeros(tasks))
        self.register_buffer("first_losses", torch.zeros(tasks))
        self.optimizer = Optimizer("task weights", [([self.logits], 1)], settings.learning_rate)

    def forward(self, losses: Tensor, parameters: Sequence[Tensor]) -> Tensor:
        gradients, sizes = gradients_of(losses, parameters), distributed.mean(losses.detach()).abs()
        self.first_losses = torch.where(self.first_losses == 0, sizes, self.first_losses)
        progress = (sizes + 1e-12) / (self.first_losses + 1e-12)
        weights = self.logits.softmax(0)
        combined = weights.detach() @ gradients
        norms = weights * gradients.norm(dim=-1)
        self.optimizer.step(gradnorm_loss(norms, progress, self.asymmetry))
        return with_gradient(combined, parameters)
