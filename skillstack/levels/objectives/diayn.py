"""DIAYN (Eysenbach et al. 2019): skills that can be told apart by the states that they visit."""

import math
from dataclasses import dataclass

from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import Scheduled
from skillstack.core.settings import Fraction, takes_settings
from skillstack.core.spaces import Discrete, Space
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Scaled
from skillstack.levels.objectives.skills import SeeingNetwork, SkillDiscovery, SkillFitting
from skillstack.levels.part import Metrics
from skillstack.networks.blocks import plain_mlp
from skillstack.networks.inputs import Inputs


@dataclass(frozen=True)
class DIAYNSettings(SkillFitting, Scaled):
    relabel_fraction: Fraction = 0.0


def log_ratio(prediction: Tensor, skill: Tensor, space: Space) -> Tensor:
    """log q(z | s') - log p(z), where `prediction` is q's logits for discrete skills.

    For continuous ones it is the mean of a Gaussian with unit variance, and p is N(0, I).
    """
    if isinstance(space, Discrete):
        return (prediction.log_softmax(-1) * skill).sum(-1) + math.log(space.size)
    return (skill.square() - (skill - prediction).square()).sum(-1) / 2


class DIAYN(SkillDiscovery):
    """The intrinsic reward is log q(z | s') - log p(z), where q is a discriminator of skills.

    Its mean is a variational lower bound on the mutual information of skills and states. Small
    differences of pose are enough to maximise it, so these skills seldom go far.
    """

    @takes_settings
    def __init__(self, interface: Interface, network: SeeingNetwork, settings: DIAYNSettings):
        super().__init__(interface, interface.inputs(network.observations), settings)
        self.inputs = Inputs(self.groups, 0, interface.images, network.vision)
        sizes = self.inputs.size, network.width, network.depth, self.skills.size
        self.discriminator = plain_mlp(*sizes, nn.ReLU)
        self.optimizer = Optimizer("discriminator", [(self.parameters(), 1)], network.learning_rate)
        self.scale = Scheduled(settings.scale)

    def _information(self, batch: TensorDict) -> Tensor:
        prediction = self.discriminator(self.inputs(batch["next_observation"]))
        return log_ratio(prediction, batch["command"], self.skills)

    def observe(self, batch: TensorDict) -> None:
        self.inputs.observe(batch["next_observation"])

    def reward(self, batch: TensorDict) -> Tensor:
        return self.scale.value * self._information(batch)

    def fit(self, batch: TensorDict) -> Metrics:
        information = self._information(batch).mean()
        self.optimizer.step(-information)
        return {"raw_reward": information.detach()}
