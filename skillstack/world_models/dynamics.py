"""A one-step model in the space of observations, p(s', r, terminated | s, a)."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
import torch.nn.functional as F
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import check_counts
from skillstack.core.groups import Groups, join
from skillstack.core.transitions import has_next_observation
from skillstack.networks.normalizers import Normalizer

MIN_STD, STD_LOSS_WEIGHT = 1e-3, 0.1
UNTRAINED_TERMINATION_LOGIT = -5.0  # termination is rare


class Prediction(NamedTuple):
    next_observation: dict[str, Tensor]
    env_reward: Tensor
    termination_probability: Tensor


class Dynamics(nn.Module):
    """A diagonal Gaussian over y = (s' - s, r), standardised, and the chance of termination.

    It never sees the command, so one real transition teaches it what holds under every command.

    inputs: the size of what it is given, which is features of s and then a.
    groups: the observation groups that it predicts. It need not be given all of them: the change
    of a position seldom depends on the position.
    """

    _is_reward: Tensor  # of the dimensions of y

    def __init__(self, inputs: int, groups: Mapping[str, int], width: int):
        super().__init__()
        check_counts(model_width=width)
        self.groups, size = dict(groups), sum(groups.values()) + 1
        self.normalizer, self._outputs = Normalizer(size), [size, size, 1]
        self.register_buffer("_is_reward", torch.arange(size) == size - 1, persistent=False)
        self.network = nn.Sequential(
            *_layer(inputs, width), *_layer(width, width), nn.Linear(width, sum(self._outputs))
        )
        # Much of a body's motion is linear: each angle changes by its velocity.
        self.linear = nn.Linear(inputs, sum(self._outputs), bias=False)
        nn.init.normal_(self.network.get_parameter("6.weight"), std=0.01)
        nn.init.zeros_(self.network.get_parameter("6.bias"))
        nn.init.zeros_(self.linear.weight)

    def observe(self, transitions: TensorDict) -> None:
        self.normalizer.update(self._targets(transitions))

    def forward(self, observation: Groups, inputs: Tensor, noise: bool = True) -> Prediction:
        """A reparameterised sample, through whose mean gradients pass. Without noise, the mean."""
        y, std, logit = self._distribution(inputs)
        if noise:
            y = y.addcmul(std.detach(), torch.randn_like(y))
        *changes, reward = self.normalizer.restore(y).split([*self.groups.values(), 1], dim=-1)
        after = {name: observation[name] + x for name, x in zip(self.groups, changes, strict=True)}
        return Prediction(after, reward[..., 0], logit.sigmoid())

    def losses(self, inputs: Tensor, transitions: TensorDict) -> dict[str, Tensor]:
        """The mean is fitted by squared error, and the deviation by likelihood about that mean.

        One likelihood for both would let the model give up on what is hard to predict, such as
        contacts, by calling it noise (Seitzer et al. 2022).
        """
        mean, std, logit = self._distribution(inputs)
        known = has_next_observation(transitions, self.groups)[..., None] | self._is_reward
        error = known * (mean - self.normalizer.standardize(self._targets(transitions))).square()
        negative_log_likelihood = error.detach() / (2 * std.square()) + known * std.log()
        return {
            "model_loss": error.mean(),
            "std_loss": STD_LOSS_WEIGHT * (std.detach() * negative_log_likelihood).mean(),
            "termination_loss": F.binary_cross_entropy_with_logits(
                logit, transitions["terminated"].float()
            ),
        }

    def _distribution(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        outputs = self.network(inputs).float() + self.linear(inputs)
        mean, raw_std, logit = outputs.split(self._outputs, dim=-1)
        std = F.softplus(raw_std.contiguous()) + MIN_STD
        return mean, std, logit[..., 0] + UNTRAINED_TERMINATION_LOGIT

    def _targets(self, transitions: TensorDict) -> Tensor:
        before, after = transitions["observation"], transitions["next_observation"]
        change = join(after, self.groups) - join(before, self.groups)
        return torch.cat([change, transitions["env_reward"][..., None]], dim=-1)


def _layer(inputs: int, outputs: int) -> list[nn.Module]:
    """The norm has no gain of its own, so weight decay cannot shrink the features."""
    return [nn.Linear(inputs, outputs), nn.LayerNorm(outputs, elementwise_affine=False), nn.SiLU()]
