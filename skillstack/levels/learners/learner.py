"""What a level needs from its learner."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import torch
from torch import Tensor

from skillstack.core.groups import Groups
from skillstack.levels.part import Part


class Decision(NamedTuple):
    """For a batch of environments."""

    action: Tensor  # members of the action space
    memory: Tensor
    notes: Mapping[str, Tensor] = {}  # stored with the transitions, such as a draw before clipping


class Learner(Part, ABC):
    """A policy, and the reinforcement-learning algorithm that improves it from replay.

    core/transitions.py lists the keys of a sampled batch.
    """

    # Whether it can learn from transitions under a command other than the one that made them.
    off_policy = True
    # Whether its memory lasts through the episode, and not only through the command.
    remembers_episode = False
    # Whether it can act without a search. Export leaves out a learner that cannot.
    has_policy = True

    def __init__(self, groups: Mapping[str, int], acting_groups: Iterable[str] | None = None):
        super().__init__(groups)
        self.acting_groups = set(acting_groups or groups)  # those that its actions depend on

    def initial_memory(self) -> Tensor:
        """What one environment remembers at first, such as an empty plan."""
        return torch.zeros(0)

    def stop_searching(self) -> bool:
        """From now on, act with the policy alone, as an exported file must. True if it searched."""
        return False

    @abstractmethod
    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        """With `explore`, it acts to collect data, and otherwise as well as it can."""
