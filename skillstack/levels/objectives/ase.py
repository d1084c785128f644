"""Adversarial skill embeddings (Peng et al. 2022): skills that differ, and look like the clips."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import join
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import LearningRate, Scheduled
from skillstack.core.settings import (
    BatchSize,
    Count,
    Few,
    Fraction,
    Names,
    NotNegative,
    Settings,
    Size,
    takes_settings,
)
from skillstack.core.spaces import Sphere
from skillstack.core.transitions import SIDES
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Scaled
from skillstack.levels.objectives.skills import SkillDiscovery, SkillFitting
from skillstack.levels.pace import UpdatesPerStep
from skillstack.levels.part import Metrics
from skillstack.networks.blocks import plain_mlp
from skillstack.networks.normalizers import Normalizer


@dataclass(frozen=True)
class ASEEncoder(Settings):
    features: Names = ("speed", "turn")
    """The groups in which skills must differ. With `velocity`, they step sideways."""
    noise: NotNegative = 1.0
    """In their standard deviations. More makes skills differ by more."""
    width: Size = 64
    depth: Few = 2
    learning_rate: LearningRate = 1e-3


@dataclass(frozen=True)
class ASESettings(SkillFitting, Scaled):
    batch_size: BatchSize = 512
    recent_rows: Count = 8192
    updates_per_step: UpdatesPerStep = 0.001
    relabel_fraction: Fraction = 0.0


class ASE(SkillDiscovery):
    """ASE's skill reward, r = scale * (1 + μ(s, s')·z) / 2. Beside `AMP`, it makes up the method.

    The encoder q(z | s, s') is a von Mises-Fisher distribution about the unit vector μ, so r is a
    variational bound on the mutual information of skills and transitions, up to constants. Unlike
    the paper's, the encoder has a network and `features` of its own, and there is no diversity loss
    on the actions. It learns from features with `noise` added, so that only skills which differ
    by a wide margin can be told apart.
    """

    @takes_settings
    def __init__(self, interface: Interface, encoder: ASEEncoder, settings: ASESettings):
        super().__init__(interface, interface.vector_inputs(encoder.features), settings)
        if not isinstance(self.skills, Sphere):
            raise SkillstackError(f"ASE needs a Sphere as its command space, not {self.skills}.")
        self.noise, size = encoder.noise, sum(self.groups.values())
        self.normalizer = Normalizer(size)
        self.encoder = plain_mlp(2 * size, encoder.width, encoder.depth, self.skills.size, nn.ReLU)
        self.optimizer = Optimizer(
            "encoder", [(self.encoder.parameters(), 1)], encoder.learning_rate
        )
        self.scale = Scheduled(settings.scale)

    def agreement(self, batch: TensorDict, noise: float = 0.0) -> Tensor:
        """μ(s, s')·z."""
        pair = [self.normalizer(join(batch[side], self.groups)) for side in SIDES]
        shift = noise * torch.randn_like(pair[0]) if noise else 0
        pair = [each + shift for each in pair]
        predicted = F.normalize(self.encoder(torch.cat(pair, dim=-1)), dim=-1)
        return (predicted * batch["command"]).sum(-1)

    def observe(self, batch: TensorDict) -> None:
        self.normalizer.update(join(batch["observation"], self.groups))

    def reward(self, batch: TensorDict) -> Tensor:
        return self.scale.value * (1 + self.agreement(batch)) / 2

    def fit(self, batch: TensorDict) -> Metrics:
        agreement = self.agreement(batch, self.noise).mean()
        self.optimizer.step(-agreement)
        return {"agreement": agreement.detach()}
