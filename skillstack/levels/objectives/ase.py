"""Adversarial skill embeddings (Peng et al. 2022): skills that differ, and look like the clips."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError, check_not_negative
from skillstack.core.groups import join
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.spaces import Sphere
from skillstack.core.transitions import SIDES
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.skills import SkillDiscovery
from skillstack.levels.part import Metrics
from skillstack.networks.blocks import plain_mlp
from skillstack.networks.normalizers import Normalizer


class ASE(SkillDiscovery):
    """ASE's skill reward, r = scale * (1 + μ(s, s')·z) / 2. Beside `AMP`, it makes up the method.

    The encoder q(z | s, s') is a von Mises-Fisher distribution about the unit vector μ, so r is a
    variational bound on the mutual information of skills and transitions, up to constants. Unlike
    the paper's, the encoder has a network and `features` of its own, and there is no diversity loss
    on the actions. It learns from features with `noise` added, so that only skills which differ
    by a wide margin can be told apart. configs/objective/ase.yaml describes each setting.
    """

    def __init__(
        self,
        interface: Interface,
        *,
        features: Sequence[str] = ("speed", "turn"),
        noise: float = 1.0,
        width: int = 64,
        depth: int = 2,
        learning_rate: Schedule = 1e-3,
        batch_size: int = 512,
        recent_rows: int = 8192,
        updates_per_step: float = 0.001,
        scale: Schedule = 1.0,
    ):
        super().__init__(
            interface,
            interface.vector_inputs(features),
            batch_size=batch_size,
            recent_rows=recent_rows,
            updates_per_step=updates_per_step,
            relabel_fraction=0.0,
        )
        if not isinstance(self.skills, Sphere):
            raise SkillstackError(f"ASE needs a Sphere as its command space, not {self.skills}.")
        check_not_negative(noise=noise)
        self.noise, size = noise, sum(self.groups.values())
        self.normalizer = Normalizer(size)
        self.encoder = plain_mlp(2 * size, width, depth, self.skills.size, nn.ReLU)
        self.optimizer = Optimizer("encoder", [(self.encoder.parameters(), 1)], learning_rate)
        self.scale = Scheduled("scale", scale)

    def agreement(self, rows: TensorDict, noise: float = 0.0) -> Tensor:
        """μ(s, s')·z."""
        pair = [self.normalizer(join(rows[side], self.groups)) for side in SIDES]
        shift = noise * torch.randn_like(pair[0]) if noise else 0
        pair = [each + shift for each in pair]
        return (F.normalize(self.encoder(torch.cat(pair, dim=-1)), dim=-1) * rows["command"]).sum(
            -1
        )

    def observe(self, rows: TensorDict) -> None:
        self.normalizer.update(join(rows["observation"], self.groups))

    def reward(self, rows: TensorDict) -> Tensor:
        return self.scale.value * (1 + self.agreement(rows)) / 2

    def fit(self, rows: TensorDict) -> Metrics:
        agreement = self.agreement(rows, self.noise).mean()
        self.optimizer.step(-agreement)
        return {"agreement": agreement.detach()}
