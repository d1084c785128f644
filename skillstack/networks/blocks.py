"""The layers that every model here is made of."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from skillstack.networks.linear import Linear


class SimNorm(nn.Module):
    """A softmax over each of several simplices of `simplex_size` features (TD-MPC2, eq. 5).

    A simplex takes every (features / simplex_size)-th feature rather than neighbours. Behind a
    linear layer that is the same model, and on a CPU it is 20 times faster, because a softmax
    over a short last dimension is not vectorised.
    """

    def __init__(self, simplex_size: int):
        super().__init__()
        self.simplex_size = simplex_size

    def forward(self, features: Tensor) -> Tensor:
        return features.unflatten(-1, (self.simplex_size, -1)).softmax(-2).flatten(-2)


def mlp(
    inputs: int,
    width: int,
    outputs: int,
    *,
    depth: int = 2,
    dropout: float = 0.0,
    zero_output: bool = False,
) -> nn.Sequential:
    """`depth` layers of Linear, LayerNorm and SiLU, then a Linear. Dropout follows the first.

    SiLU stands in for TD-MPC2's Mish, which on a CPU costs more than the linear layer before it.
    """
    layers: list[nn.Module] = []
    for index in range(depth):
        layers.append(_linear(width if index else inputs, width))
        if dropout and index == 0:
            layers.append(nn.Dropout(dropout))
        layers += [nn.LayerNorm(width), nn.SiLU()]
    output = _linear(width if depth else inputs, outputs)
    if zero_output:
        nn.init.zeros_(output.weight)
    return nn.Sequential(*layers, output)


def plain_mlp(
    inputs: int, width: int, depth: int, outputs: int, activation: type[nn.Module]
) -> nn.Sequential:
    """`depth` layers with no norm, then a Linear whose outputs start near 0."""
    layers: list[nn.Module] = []
    for before, after in pairwise([inputs, *[width] * depth]):
        layers += [_orthogonal(before, after, gain=2**0.5), activation()]
    return nn.Sequential(*layers, _orthogonal(width, outputs, gain=0.01))


@torch.no_grad()
def polyak_update(target: nn.Module, source: nn.Module, rate: float) -> None:
    """target ← (1 - rate) target + rate source, for each parameter."""
    parameters: list[Tensor] = list(target.parameters())
    if parameters:
        get_ema_multi_avg_fn(1 - rate)(parameters, list(source.parameters()), None)


def _orthogonal(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def _linear(inputs: int, outputs: int) -> nn.Linear:
    layer = Linear(inputs, outputs)
    nn.init.trunc_normal_(layer.weight, std=0.02)
    nn.init.zeros_(layer.bias)
    return layer
