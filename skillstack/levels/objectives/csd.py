"""CSD (Park et al. 2023): skills that make the changes of state that are hard to make."""

import math
from dataclasses import dataclass

import torch
from tensordict import TensorDict
from torch import Tensor, nn
from torch.distributions import Normal

from skillstack.core.optimizer import Optimizer
from skillstack.core.settings import Positive, takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.directions import (
    CalibratedNetwork,
    Constraint,
    DirectionalSettings,
    DirectionalSkills,
)
from skillstack.levels.objectives.skills import skill_size
from skillstack.levels.part import Metrics
from skillstack.networks.blocks import plain_mlp
from skillstack.world_models.representation import EuclideanRepresentation

MAX_LOG_STD = 7.0


@dataclass(frozen=True)
class CSDConstraint(Constraint):
    initial_dual: Positive = 3000.0
    slack: Positive = 1e-6


def controllability_distance(move: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
    """The mean over dimensions of ((Δs - mean) / std)², with stds whose geometric mean is 1."""
    relative_std = (log_std - log_std.mean(-1, keepdim=True)).exp()
    return ((move - mean) / relative_std).square().mean(-1)


class CSD(DirectionalSkills):
    """The intrinsic reward is (φ(s') - φ(s))·z, where φ maximises it under mean(Δφ²) ≤ d(s, s').

    d is the error of a Gaussian model of Δs given s. It is large for moves that the current skills
    seldom make, so those pay most. A Lagrange multiplier enforces the constraint.
    """

    representation: EuclideanRepresentation

    @takes_settings
    def __init__(
        self,
        interface: Interface,
        network: CalibratedNetwork,
        bound: CSDConstraint,
        settings: DirectionalSettings,
    ):
        groups, size = interface.vector_inputs(network.observations), skill_size(self, interface)
        hidden = (dimensions := sum(groups.values())), network.width, network.depth
        layers = plain_mlp(*hidden, size, nn.ReLU)
        representation = EuclideanRepresentation(groups, size, layers, network.calibration_steps)
        super().__init__(interface, representation, settings)
        self.log_dual = nn.Parameter(torch.tensor(math.log(bound.initial_dual)))
        trained = [(layers.parameters(), 1), ([self.log_dual], bound.dual_rate_factor)]
        self.optimizer = Optimizer("representation", trained, rate := network.learning_rate)
        self.model, self.slack = plain_mlp(*hidden, 2 * dimensions, nn.ReLU), bound.slack
        self.model_optimizer = Optimizer("model", [(self.model.parameters(), 1)], rate)

    def _ascend(self, reward: Tensor, change: Tensor, batch: TensorDict) -> Metrics:
        state = self.representation.state(batch["observation"])
        move = self.representation.state(batch["next_observation"]) - state
        mean, log_std = self.model(state).chunk(2, dim=-1)
        log_std = log_std.clamp(-MAX_LOG_STD, MAX_LOG_STD)
        distance = controllability_distance(move, mean, log_std).detach()
        model_loss = -Normal(mean, log_std.exp(), validate_args=False).log_prob(move).mean()
        self.model_optimizer.step(model_loss)

        dual = self.log_dual.detach().exp()
        slackness = (distance - change.square().mean(-1)).clamp(max=self.slack).mean()
        self.optimizer.step(-(reward + dual * slackness) + self.log_dual * slackness.detach())
        return {"dual": dual, "distance": distance.mean(), "model_loss": model_loss.detach()}
