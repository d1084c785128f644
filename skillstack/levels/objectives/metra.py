"""METRA (Park, Rybkin and Levine 2024): skills that go far, as measured in decisions."""

import math
from dataclasses import dataclass

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import FirstSteps
from skillstack.core.settings import Natural, takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.directions import (
    Constraint,
    DirectionalSettings,
    DirectionalSkills,
    temporal_representation,
)
from skillstack.levels.objectives.skills import SeeingNetwork, skill_size
from skillstack.levels.part import Metrics
from skillstack.world_models.representation import TemporalRepresentation


@dataclass(frozen=True)
class METRANetwork(SeeingNetwork):
    slow_start_steps: Natural = 0
    """For so many steps, φ's linear term is held on the dimensions that change most slowly."""


def constraint(change: Tensor, slack: float) -> Tensor:
    """min(ε, 1 - |φ(s') - φ(s)|²), which is below 0 for a step that is too long."""
    return (1 - change.square().sum(-1)).clamp(max=slack)


class METRA(DirectionalSkills):
    """The intrinsic reward is (φ(s') - φ(s))·z, where φ maximises it under ‖φ(s') - φ(s)‖ ≤ 1.

    That Lipschitz constraint makes distance in φ a lower bound on temporal distance, so skills
    must keep going somewhere, and no x-y prior is needed. It is enforced by a Lagrange multiplier.
    """

    representation: TemporalRepresentation

    @takes_settings
    def __init__(
        self,
        interface: Interface,
        network: METRANetwork,
        bound: Constraint,
        settings: DirectionalSettings,
    ):
        size = skill_size(self, interface)
        super().__init__(interface, temporal_representation(interface, network, size), settings)
        self.log_dual = nn.Parameter(torch.tensor(math.log(bound.initial_dual)))
        trained = [(self.representation.parameters(), 1), ([self.log_dual], bound.dual_rate_factor)]
        self.optimizer = Optimizer("representation", trained, network.learning_rate)
        self.slack, self.starting = bound.slack, FirstSteps(network.slow_start_steps)

    def _observe(self, batch: TensorDict) -> None:
        super()._observe(batch)
        if self.starting.lasts and self.representation.inputs.vectors:
            self.representation.use_slow_features()

    def _ascend(self, reward: Tensor, change: Tensor, batch: TensorDict) -> Metrics:
        """The representation ascends reward + dual * constraint, and the dual descends it."""
        dual, slackness = self.log_dual.detach().exp(), constraint(change, self.slack).mean()
        self.optimizer.step(-(reward + dual * slackness) + self.log_dual * slackness.detach())
        return {"dual": dual}
