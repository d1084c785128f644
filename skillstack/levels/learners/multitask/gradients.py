"""The hook between the losses of several tasks and one gradient step."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from skillstack.core import distributed


class TaskGradients(nn.Module):
    """Descends the mean of the tasks' losses."""

    def __init__(self, tasks: int):
        super().__init__()

    def forward(self, losses: Tensor, parameters: Sequence[Tensor]) -> Tensor:
        """From [tasks], a number whose gradient in `parameters` is the one to descend."""
        return losses.mean()


def gradients_of(losses: Tensor, parameters: Sequence[Tensor]) -> Tensor:
    """Each loss's gradient, flattened and averaged over the ranks: [tasks, size]."""
    each = (
        torch.autograd.grad(loss, parameters, retain_graph=True, materialize_grads=True)
        for loss in losses
    )
    return distributed.mean(
        torch.stack([torch.cat([x.flatten() for x in parts]) for parts in each])
    )


def with_gradient(gradient: Tensor, parameters: Sequence[Tensor]) -> Tensor:
    """A number whose flattened gradient in `parameters` is `gradient`."""
    return torch.cat([each.flatten() for each in parameters]) @ gradient
