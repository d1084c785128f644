"""Steering to a place with no training, over a level that takes velocities."""

from torch import Tensor

from skillstack.core.errors import SkillstackError, check_positive
from skillstack.core.groups import Groups
from skillstack.core.spaces import Velocities
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import Decision, Learner


class Pursuit(Learner):
    """Commands the velocity `speed` * (g - p) / ‖g - p‖, from its position p to its goal g."""

    def __init__(self, interface: Interface, *, position: str = "position", speed: float = 0.8):
        super().__init__(interface.vectors([position]))
        if not isinstance(interface.action, Velocities):
            raise SkillstackError(
                "Pursuit needs a level right below it whose commands are Velocities."
            )
        check_positive(speed=speed)
        self.goals, self.velocities = interface.goals_for(self.groups), interface.action
        self.position, self.speed = position, speed

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        way = self.goals.place(command) - observation[self.position]
        velocity = self.speed * way / way.norm(dim=-1, keepdim=True).clamp(min=1e-6)
        return Decision(self.velocities.project(self.velocities.member(velocity)), memory)
