"""What a planner needs of a skill-level world model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from torch import Tensor

from skillstack.core.groups import Groups
from skillstack.levels.part import Part
from skillstack.world_models.model import Prediction
from skillstack.world_models.skill_encoder import SkillEncoder


class SkillDynamics(Part, ABC):
    """p(s', k, failure | s, z), by its means. Its planner calls its `observe` and `learn`.

    groups: the observation groups that it reads.
    predicted: the groups that `predict` changes. It passes any others on as they are.
    """

    def __init__(self, groups: Mapping[str, int], predicted: Mapping[str, int]):
        super().__init__(groups)
        self.predicted = dict(predicted)
        self.state_groups = dict(groups)  # those that `predict` reads, of what `encode` gives

    @property
    def encoder(self) -> SkillEncoder | None:
        """The one that `encode` uses, if it predicts in a latent space."""
        return None

    def encode(self, observation: Groups) -> Groups:
        return observation

    @abstractmethod
    def predict(self, observation: Groups, skill: Tensor) -> Prediction:
        """All tensors have the same leading dimensions."""
