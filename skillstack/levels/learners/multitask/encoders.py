"""What multi-task SAC's actor and critics are given in place of the observation and the task."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError, check_counts, check_fractions
from skillstack.networks.blocks import plain_mlp

LOSSES = ("critic", "actor", "auxiliary")


class Unencoded(nn.Module):
    """Where a config names no encoder."""

    target_rate = 0.0

    def __init__(self, inputs: int):
        super().__init__()
        self.size = inputs

    def forward(self, inputs: Tensor, loss: str = "") -> Tensor:
        return inputs


class SharedEncoder(nn.Module):
    """Features that the critics and auxiliary losses train, and that the actor only reads.

    As in SAC-AE (Yarats et al. 2021), its copy in the target critics has a rate of its own.
    """

    def __init__(self, inputs: int, *, size: int = 64, width: int = 256, target_rate: float = 0.05):
        super().__init__()
        check_counts(size=size)
        check_fractions(target_rate=target_rate)
        self.size, self.target_rate = size, target_rate
        layers = plain_mlp(inputs, width, 1, size, nn.ReLU)
        nn.init.orthogonal_(layers.get_parameter("2.weight"))
        self.network = nn.Sequential(*layers, nn.LayerNorm(size), nn.Tanh())

    def forward(self, inputs: Tensor) -> Tensor:
        return self.network(inputs)


class TaskEncoder(nn.Module):
    """A learned vector for each task. Only the losses in `trained_by` change it."""

    def __init__(self, tasks: int, *, size: int = 8, trained_by: Sequence[str] = ("critic",)):
        super().__init__()
        check_counts(size=size)
        if not isinstance(trained_by, Sequence) or any(each not in LOSSES for each in trained_by):
            raise SkillstackError(
                f"trained_by must list some of {', '.join(LOSSES)}, not {trained_by!r}."
            )
        self.size, self.trained_by = size, list(trained_by)
        self.vectors = nn.Parameter(torch.randn(tasks, size))

    def forward(self, task: Tensor, loss: str = "") -> Tensor:
        """The vectors of one-hot `task`, for use in that `loss`."""
        return task @ (self.vectors if loss in self.trained_by else self.vectors.detach())
