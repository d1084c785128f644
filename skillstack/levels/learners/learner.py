"""What a level needs from its learner."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from skillstack.levels.part import Part
from skillstack.networks.blocks import Groups


class Learner(Part, ABC):
    """Acts, and improves on batches from the replay.

    A batch has the stored facts, `reward` from the level's objectives, `discount` for the value
    after the row (0 at a termination) and `valid`.
    """

    def initial_memory(self) -> Tensor:
        """What one instance remembers at the start of a command, such as an empty plan."""
        return torch.zeros(0)

    @abstractmethod
    def act(
        self, observation: Groups, command: Tensor, memory: Tensor, explore: bool
    ) -> tuple[Tensor, Tensor]:
        """For a batch of instances, members of the action space and the next memory."""
