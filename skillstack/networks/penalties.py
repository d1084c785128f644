"""Penalties on a network's weights."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.settings import NotNegative, Settings
from skillstack.networks.eigen import main_axes


def orthogonal_penalty(weight: Tensor) -> Tensor:
    """|WᵀW - I|², on the shorter side, where it can reach 0 (Brock et al. 2017)."""
    gram = weight.T @ weight if weight.shape[1] <= weight.shape[0] else weight @ weight.T
    return (gram - torch.eye(len(gram), device=gram.device)).square().sum()


def l2_penalty(weight: Tensor) -> Tensor:
    return weight.square().sum()


def spectral_penalty(weight: Tensor) -> Tensor:
    """The largest singular value, squared (Yoshida and Miyato 2017)."""
    _, axis = main_axes((weight.T @ weight).detach(), 1)
    return (weight @ axis).square().sum()


@dataclass(frozen=True)
class Penalties(Settings):
    orthogonal_weight: Schedule[NotNegative] = 0.0
    """Of a penalty on each layer's weights W: |WᵀW - I|², on its shorter side."""
    l2_weight: Schedule[NotNegative] = 0.0
    """The same, for the sum of their squares."""
    spectral_weight: Schedule[NotNegative] = 0.0
    """The same, for their largest singular value, squared."""


class WeightPenalty(nn.Module):
    """The weighted sum of the three penalties over a network's linear layers."""

    def __init__(self, weights: Penalties):
        super().__init__()
        self.orthogonal = Scheduled(weights.orthogonal_weight)
        self.l2 = Scheduled(weights.l2_weight)
        self.spectral = Scheduled(weights.spectral_weight)

    def forward(self, network: nn.Module) -> Tensor | float:
        terms = [
            (self.orthogonal.value, orthogonal_penalty),
            (self.l2.value, l2_penalty),
            (self.spectral.value, spectral_penalty),
        ]
        return sum(
            factor * penalty(layer.weight)
            for factor, penalty in terms
            for layer in network.modules()
            if factor and isinstance(layer, nn.Linear)
        )
