"""A reward learned from observations, for a planner whose model predicts only some of them."""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from skillstack.core.groups import Groups, join
from skillstack.networks.blocks import mlp
from skillstack.networks.normalizers import Normalizer


class RewardModel(nn.Module):
    """A decision's reward from the `groups` at its start and from how the `features` changed."""

    def __init__(
        self, groups: Mapping[str, int], features: Mapping[str, int], command_size: int, width: int
    ):
        super().__init__()
        self.groups, self.features = dict(groups), dict(features)
        inputs = sum(groups.values()) + sum(features.values()) + command_size
        self.input_normalizer, self.reward_normalizer = Normalizer(inputs), Normalizer(1)
        self.network = mlp(inputs, width, 1, zero_output=True)

    def forward(self, observation: Groups, next_observation: Groups, command: Tensor) -> Tensor:
        inputs = self.input_normalizer(self._inputs(observation, next_observation, command))
        return self.reward_normalizer.restore(self.network(inputs))[..., 0]

    def observe(
        self, observation: Groups, next_observation: Groups, command: Tensor, reward: Tensor
    ) -> None:
        self.input_normalizer.update(self._inputs(observation, next_observation, command))
        self.reward_normalizer.update(reward)

    def loss(
        self, observation: Groups, next_observation: Groups, command: Tensor, reward: Tensor
    ) -> Tensor:
        """The squared error, as a share of the reward's variance."""
        std = self.reward_normalizer.std
        return F.mse_loss(self(observation, next_observation, command) / std, reward / std)

    def _inputs(self, observation: Groups, next_observation: Groups, command: Tensor) -> Tensor:
        change = join(next_observation, self.features) - join(observation, self.features)
        return torch.cat([join(observation, self.groups), change, command], dim=-1)
