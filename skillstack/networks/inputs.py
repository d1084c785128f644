"""What an actor or a critic is given."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from skillstack.networks.blocks import Groups, join
from skillstack.networks.normalizers import Normalizer


class Inputs(nn.Module):
    """The observation `groups`, standardised, and then the command: [..., size]."""

    def __init__(self, groups: Mapping[str, int], command_size: int):
        super().__init__()
        self.groups, self.normalizer = dict(groups), Normalizer(sum(groups.values()))
        self.size = sum(groups.values()) + command_size

    def observe(self, observation: Groups) -> None:
        self.normalizer.update(join(observation, self.groups))

    def forward(self, observation: Groups, command: Tensor) -> Tensor:
        return torch.cat([self.normalizer(join(observation, self.groups)), command], dim=-1)
