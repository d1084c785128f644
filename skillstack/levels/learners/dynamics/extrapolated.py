"""The skill dynamics that DADS has already learned, as a planner's model."""

import math
from collections.abc import Callable

from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.levels.interface import Interface
from skillstack.levels.learners.dynamics.protocol import Prediction, SkillDynamics
from skillstack.levels.part import build_part
from skillstack.world_models.skill_encoder import SkillEncoder
from skillstack.world_models.skill_model import SkillModel

MakeDynamics = Callable[[Interface], SkillDynamics]


class Extrapolated(SkillDynamics):
    """s' = s + n E_q[change | z]: DADS's one-step model, times the n decisions that z is held."""

    def __init__(self, interface: Interface, model: SkillModel):
        super().__init__(model.groups, model.features)
        self.state_groups = model.features | model.context | model.frame
        self._decisions, self._steps = interface.skill_decisions, interface.action_steps
        self._model = lambda: model  # no submodule: the level below saves, moves and trains it

    @property
    def encoder(self) -> SkillEncoder | None:
        return self._model().encoder

    def encode(self, observation: Groups) -> Groups:
        return self._model().encode(observation)

    def predict(self, observation: Groups, skill: Tensor) -> Prediction:
        return Prediction(self._model().predict(observation, skill, self._decisions), self._steps)


def check_releases(interface: Interface) -> None:
    if math.isinf(interface.skill_decisions):
        raise SkillstackError(
            "The level below a planner must give control back: set its control_interval."
        )


def given_or_extrapolated(interface: Interface, dynamics: MakeDynamics | None) -> SkillDynamics:
    """The model for a planner's setting `dynamics`."""
    if dynamics is None and interface.skill_model is None:
        raise SkillstackError(
            "A planner needs a level with a DADS objective right below it, or a model of its own: "
            "+dynamics@levels.NAME.learner.dynamics=learned."
        )
    check_releases(interface)
    if dynamics is not None:
        return build_part("dynamics", dynamics, interface)
    assert interface.skill_model is not None
    return Extrapolated(interface, interface.skill_model)
