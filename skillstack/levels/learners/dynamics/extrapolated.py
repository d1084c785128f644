"""The skill dynamics that DADS has already learned, as a planner's model."""

import math

from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.levels.interface import Interface
from skillstack.levels.learners.dynamics.protocol import SkillDynamics
from skillstack.world_models.model import Prediction
from skillstack.world_models.skill_encoder import SkillEncoder
from skillstack.world_models.skill_model import SkillModel


class Extrapolated(SkillDynamics):
    """s' = s + n E_q[change | z]: DADS's one-step model, times the n decisions that z is held."""

    model: SkillModel

    def __init__(self, interface: Interface):
        if interface.below is None or (model := interface.below.offer.skill_model) is None:
            raise SkillstackError(
                "A planner needs a level with a DADS objective right below it, or a model of its "
                "own: +dynamics@levels.NAME.learner.dynamics=learned."
            )
        check_releases(interface)
        super().__init__(model.groups, model.predicted)
        self.state_groups = model.predicted | model.context | model.frame
        self._decisions, self._steps = interface.below.decisions, interface.action_steps
        self.borrow(model=model)

    @property
    def encoder(self) -> SkillEncoder | None:
        return self.model.encoder

    def encode(self, observation: Groups) -> Groups:
        return self.model.encode(observation)

    def predict(self, observation: Groups, skill: Tensor) -> Prediction:
        return Prediction(self.model.predict(observation, skill, self._decisions), self._steps)


def check_releases(interface: Interface) -> None:
    if interface.below and math.isinf(interface.below.decisions):
        raise SkillstackError(
            "The level below a planner must give control back: set its control_interval."
        )
