"""The environment's own reward."""

from tensordict import TensorDict
from torch import Tensor

from skillstack.core.schedules import Schedule, Scheduled
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective


class Task(Objective):
    """r = scale * the environment's discounted rewards over the decision."""

    def __init__(self, interface: Interface, *, scale: Schedule = 1.0):
        super().__init__(groups={})
        self.scale = Scheduled("scale", scale)

    def reward(self, rows: TensorDict) -> Tensor:
        return self.scale.value * rows["env_reward"]
