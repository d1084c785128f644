"""A preference for small actions."""

from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.settings import takes_settings
from skillstack.core.spaces import Discrete
from skillstack.levels.interface import Interface
from skillstack.levels.learners.regularizers.regularizer import (
    Actions,
    LightlyWeighted,
    Regularizer,
)


class ActionSize(Regularizer):
    """The squared distance of actions from the middle of their range."""

    @takes_settings
    def __init__(self, interface: Interface, settings: LightlyWeighted):
        super().__init__(interface, settings)
        if isinstance(interface.action, Discrete):
            raise SkillstackError("Discrete actions have no size.")

    def loss(self, actions: Actions) -> Tensor:
        return actions.now.square().sum(-1).mean()
