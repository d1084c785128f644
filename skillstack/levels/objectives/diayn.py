"""DIAYN (Eysenbach et al. 2019): skills that can be told apart by the states that they visit."""

import math
from collections.abc import Sequence

from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.spaces import Discrete, Space
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.skills import SkillDiscovery
from skillstack.levels.part import Metrics
from skillstack.networks.blocks import plain_mlp
from skillstack.networks.inputs import Inputs
from skillstack.networks.vision import Vision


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
    configs/objective/diayn.yaml describes each setting.
    """

    def __init__(
        self,
        interface: Interface,
        *,
        observations: Sequence[str] | None = None,
        width: int = 128,
        depth: int = 2,
        vision: Vision = Vision(),  # noqa: B008  (immutable)
        learning_rate: Schedule = 1e-3,
        batch_size: int = 256,
        recent_rows: int = 20_000,
        updates_per_step: float = 0.008,
        relabel_fraction: float = 0.0,
        scale: Schedule = 1.0,
    ):
        super().__init__(
            interface,
            interface.inputs(observations),
            batch_size=batch_size,
            recent_rows=recent_rows,
            updates_per_step=updates_per_step,
            relabel_fraction=relabel_fraction,
        )
        self.inputs = Inputs(self.groups, 0, interface.images, vision)
        self.discriminator = plain_mlp(self.inputs.size, width, depth, self.skills.size, nn.ReLU)
        self.optimizer = Optimizer("discriminator", [(self.parameters(), 1)], learning_rate)
        self.scale = Scheduled("scale", scale)

    def _information(self, rows: TensorDict) -> Tensor:
        prediction = self.discriminator(self.inputs(rows["next_observation"]))
        return log_ratio(prediction, rows["command"], self.skills)

    def observe(self, rows: TensorDict) -> None:
        self.inputs.observe(rows["next_observation"])

    def reward(self, rows: TensorDict) -> Tensor:
        return self.scale.value * self._information(rows)

    def fit(self, rows: TensorDict) -> Metrics:
        information = self._information(rows).mean()
        self.optimizer.step(-information)
        return {"raw_reward": information.detach()}
