"""Reaching goals over METRA's skills with no training (Park, Rybkin and Levine 2024)."""

import torch.nn.functional as F
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import Decision, Learner


class Compass(Learner):
    """Picks the skill z ∝ φ(g) - φ(s), which points from the state's representation to the goal's.

    The goal's state g is the present one with the group `goal` in place of the group `position`.
    """

    def __init__(self, interface: Interface, *, position: str = "position", goal: str = "goal"):
        representation = interface.representation
        if representation is None:
            raise SkillstackError("A compass needs a level with a METRA objective right below it.")
        pair = interface.groups([position, goal])
        if position not in representation.groups or pair[position] != pair[goal]:
            raise SkillstackError(
                f"position must be a group that METRA reads ({', '.join(representation.groups)}), "
                f"and goal one of the same size. They are {pair}."
            )
        super().__init__(representation.groups | pair)
        self._way = representation.way  # not a submodule: the level below owns it
        self.skills, self.position, self.goal = interface.action, position, goal

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        there = {**observation, self.position: observation[self.goal]}
        way = F.normalize(self._way(observation, there), dim=-1)
        return Decision(self.skills.project(way), memory)
