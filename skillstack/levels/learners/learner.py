"""What a level needs from its learner."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.levels.imagination import RewardFunction
from skillstack.levels.part import Part
from skillstack.levels.symmetry import Mirror, Symmetry

# Who acts for a learner with a world model: a search in it, or the policy (TD-MPC2's policy prior).
Actor = Literal["planner", "prior"]


def check_actors(**actors: Actor) -> None:
    for name, actor in actors.items():
        if actor not in ("planner", "prior"):
            raise SkillstackError(f"{name} must be planner or prior, not {actor!r}.")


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
    # The level mirrors half of an off-policy learner's samples by this, before their rewards.
    symmetry: Symmetry | None = None

    def __init__(self, groups: Mapping[str, int], acting_groups: Iterable[str] | None = None):
        super().__init__(groups)
        self.acting_groups = set(acting_groups or groups)  # those that its policy reads
        self.search_groups: set[str] = set()  # any that its search reads as well

    def connect(self, reward: RewardFunction) -> None:
        """Called once the level's objectives are built, for a learner that imagines transitions."""

    def use_mirror(self, mirror: Mirror) -> None:
        """Called with the reflection of an on-policy learner's `symmetry`."""

    def initial_memory(self) -> Tensor:
        """What one environment remembers at first, such as an empty plan."""
        return torch.zeros(0)

    def stop_searching(self) -> bool:
        """From now on, act with the policy alone, as an exported file must. True if it searched."""
        return False

    @abstractmethod
    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        """With `explore`, it acts to collect data, and otherwise as well as it can."""
