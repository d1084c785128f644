"""Losses that shape the encoders by having them predict something."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from skillstack.core.schedules import Scheduled
from skillstack.core.settings import Size, takes_settings
from skillstack.levels.learners.regularizers.regularizer import Weighted
from skillstack.networks.blocks import plain_mlp


class Sizes(NamedTuple):
    observation: int
    latent: int
    context: int
    action: int


class Latents(NamedTuple):
    """Of a batch of transitions. Gradients pass through `latent` and `context`."""

    observation: Tensor  # standardised
    latent: Tensor
    context: Tensor  # the task's vector and the command
    action: Tensor
    reward: Tensor  # as the critics see it
    next_latent: Tensor  # from the target encoder


@dataclass(frozen=True)
class AuxiliarySettings(Weighted):
    width: Size = 128


class Auxiliary(nn.Module, ABC):
    """A network whose squared error is added to the critics' loss."""

    @takes_settings
    def __init__(self, sizes: Sizes, settings: AuxiliarySettings):
        super().__init__()
        self.weight = Scheduled(settings.weight)
        seen, latent, context, action = (torch.zeros(0, size) for size in sizes)
        inputs, target = self.problem(
            Latents(seen, latent, context, action, torch.zeros(0), latent)
        )
        self.network = plain_mlp(inputs.shape[-1], settings.width, 1, target.shape[-1], nn.ReLU)

    @abstractmethod
    def problem(self, batch: Latents) -> tuple[Tensor, Tensor]:
        """What the network is given, and what it should predict."""

    def forward(self, batch: Latents) -> Tensor:
        """The loss of each transition."""
        inputs, target = self.problem(batch)
        return (self.network(inputs) - target).square().mean(-1)


class TransitionLoss(Auxiliary):
    """The next latent, from the latent and the action (Gelada et al. 2019)."""

    def problem(self, batch: Latents) -> tuple[Tensor, Tensor]:
        return torch.cat([batch.latent, batch.context, batch.action], dim=-1), batch.next_latent


class RewardLoss(Auxiliary):
    """The reward, from the latent and the action."""

    def problem(self, batch: Latents) -> tuple[Tensor, Tensor]:
        return torch.cat([batch.latent, batch.context, batch.action], dim=-1), batch.reward[:, None]


class DecoderLoss(Auxiliary):
    """The observation, from its latent."""

    def problem(self, batch: Latents) -> tuple[Tensor, Tensor]:
        return batch.latent, batch.observation
