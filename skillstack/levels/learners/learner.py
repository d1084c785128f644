"""What a level needs from its learner."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from skillstack.core.groups import Groups
from skillstack.core.settings import Few, Names, Settings, Size
from skillstack.levels.imagination import RewardFunction
from skillstack.levels.offers import LearnerOffer
from skillstack.levels.part import Part
from skillstack.levels.recorded import Rows
from skillstack.levels.symmetry import Mirror, Symmetry
from skillstack.networks.vision import Vision

# Who acts for a learner with a world model: a search in it, or the policy (TD-MPC2's policy prior).
Actor = Literal["planner", "prior"]


@dataclass(frozen=True)
class Observed(Settings):
    observations: Names = None
    """The groups that it reads. By default, all."""
    hide: Names = ()
    """Less these."""
    symmetry: Symmetry | None = None
    """The body's left-right symmetry: +symmetry@levels.NAME.learner.symmetry=default."""


@dataclass(frozen=True)
class ActorCritic(Observed):
    privileged: Names = ()
    """Groups that only the critic reads."""
    vision: Vision = Vision()
    width: Size = 128
    depth: Few = 2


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

    def offer(self) -> LearnerOffer:
        return LearnerOffer(self.off_policy, self.off_policy and self.symmetry is not None)

    def connect(self, reward: RewardFunction) -> None:
        """Called once the level's objectives are built, for a learner that imagines transitions."""

    def read(self, rows: Rows, steps: float) -> bool:
        """Above the bottom level: take what it can from recorded steps of the environment, of which
        its own actions last so many. False if it can take nothing."""
        return False

    def use_mirror(self, mirror: Mirror) -> None:
        """Called with the reflection of an on-policy learner's `symmetry`."""

    def initial_memory(self) -> Tensor:
        """What one environment remembers at first, such as an empty plan."""
        return torch.zeros(0)

    def view(self, observation: Groups, memory: Tensor) -> Groups:
        """What the levels below are shown, such as the one object that it has chosen."""
        return observation

    def stop_searching(self) -> bool:
        """From now on, act with the policy alone, as an exported file must. True if it searched."""
        return False

    @abstractmethod
    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        """With `explore`, it acts to collect data, and otherwise as well as it can."""
