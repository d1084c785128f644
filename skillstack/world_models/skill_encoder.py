"""Learned features for a skill model, in place of observation groups."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from torch import Tensor, nn

from skillstack.core.groups import Groups

STATE, CONTEXT = "latent_state", "latent_context"


class SkillEncoder(nn.Module, ABC):
    """From `groups` to a state, whose change is predicted, and a context, which is only given.

    A planner above trains whatever parameters it has. DADS never does: a constant is the state
    that is easiest to predict.
    """

    def __init__(self, groups: Mapping[str, int], state_size: int, context_size: int):
        super().__init__()
        self.groups, self.state = dict(groups), {STATE: state_size}
        self.context = {CONTEXT: context_size} if context_size else {}

    def observe(self, observation: Groups) -> None:
        """The place for normalisers."""

    def observe_change(self, observation: Groups, next_observation: Groups) -> None:
        """The place for normalisers of what one decision changes."""

    @abstractmethod
    def split(self, observation: Groups) -> tuple[Tensor, Tensor]:
        """The state and the context."""

    def forward(self, observation: Groups) -> dict[str, Tensor]:
        state, context = self.split(observation)
        return {STATE: state, CONTEXT: context} if self.context else {STATE: state}
