"""The environment's own reward."""

from tensordict import TensorDict
from torch import Tensor

from skillstack.core.schedules import Scheduled
from skillstack.core.settings import takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective, Scaled


class Task(Objective):
    """r = scale * the environment's discounted rewards over the decision."""

    @takes_settings
    def __init__(self, interface: Interface, settings: Scaled):
        super().__init__(groups={})
        self.scale = Scheduled(settings.scale)

    def reward(self, batch: TensorDict) -> Tensor:
        return self.scale.value * batch["env_reward"]
