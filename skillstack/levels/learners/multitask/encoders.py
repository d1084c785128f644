"""What multi-task SAC's actor and critics are given in place of the observation and the task."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from skillstack.core.settings import Fraction, Settings, Size, takes_settings
from skillstack.networks.blocks import plain_mlp


@dataclass(frozen=True)
class SharedEncoderSettings(Settings):
    size: Size = 64
    width: Size = 256
    target_rate: Fraction = 0.05
    """Of its copy in the target critics."""


@dataclass(frozen=True)
class TaskEncoderSettings(Settings):
    size: Size = 8
    trained_by: Sequence[Literal["critic", "actor", "auxiliary"]] = ("critic",)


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

    @takes_settings
    def __init__(self, inputs: int, settings: SharedEncoderSettings):
        super().__init__()
        self.size, self.target_rate = (size := settings.size), settings.target_rate
        layers = plain_mlp(inputs, settings.width, 1, size, nn.ReLU)
        nn.init.orthogonal_(layers.get_parameter("2.weight"))
        self.network = nn.Sequential(*layers, nn.LayerNorm(size), nn.Tanh())

    def forward(self, inputs: Tensor) -> Tensor:
        return self.network(inputs)


class TaskEncoder(nn.Module):
    """A learned vector for each task. Only the losses in `trained_by` change it."""

    @takes_settings
    def __init__(self, tasks: int, settings: TaskEncoderSettings):
        super().__init__()
        self.size, self.trained_by = settings.size, settings.trained_by
        self.vectors = nn.Parameter(torch.randn(tasks, self.size))

    def forward(self, task: Tensor, loss: str = "") -> Tensor:
        """The vectors of one-hot `task`, for use in that `loss`."""
        return task @ (self.vectors if loss in self.trained_by else self.vectors.detach())
