"""CSD (Park et al. 2023): skills that make the changes of state that are hard to make."""

import math
from collections.abc import Sequence

import torch
from tensordict import TensorDict
from torch import Tensor, nn
from torch.distributions import Normal

from skillstack.core.errors import check_not_negative, check_positive
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import Schedule
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.directions import DirectionalSkills
from skillstack.levels.objectives.skills import skill_size
from skillstack.levels.part import Metrics
from skillstack.networks.blocks import plain_mlp
from skillstack.world_models.representation import EuclideanRepresentation

MAX_LOG_STD = 7.0


def controllability_distance(move: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
    """The mean over dimensions of ((Δs - mean) / std)², with stds whose geometric mean is 1."""
    relative_std = (log_std - log_std.mean(-1, keepdim=True)).exp()
    return ((move - mean) / relative_std).square().mean(-1)


class CSD(DirectionalSkills):
    """The intrinsic reward is (φ(s') - φ(s))·z, where φ maximises it under mean(Δφ²) ≤ d(s, s').

    d is the error of a Gaussian model of Δs given s. It is large for moves that the current skills
    seldom make, so those pay most. A Lagrange multiplier enforces the constraint.
    configs/objective/csd.yaml describes each setting.
    """

    representation: EuclideanRepresentation

    def __init__(
        self,
        interface: Interface,
        *,
        observations: Sequence[str] | None = None,
        width: int = 128,
        depth: int = 2,
        learning_rate: Schedule = 1e-3,
        batch_size: int = 256,
        recent_rows: int = 20_000,
        updates_per_step: float = 0.008,
        calibration_steps: int = 5000,
        initial_dual: float = 3000.0,
        dual_rate_factor: float = 10.0,
        slack: float = 1e-6,
        spread: bool = True,
        relabel_fraction: float = 0.5,
        scale: Schedule = 1.0,
    ):
        groups, size = interface.vector_inputs(observations), skill_size(self, interface)
        network = plain_mlp(dimensions := sum(groups.values()), width, depth, size, nn.ReLU)
        super().__init__(
            interface,
            EuclideanRepresentation(groups, size, network, calibration_steps),
            spread=spread,
            scale=scale,
            batch_size=batch_size,
            recent_rows=recent_rows,
            updates_per_step=updates_per_step,
            relabel_fraction=relabel_fraction,
        )
        check_positive(initial_dual=initial_dual, slack=slack)
        check_not_negative(dual_rate_factor=dual_rate_factor)
        self.log_dual, self.slack = nn.Parameter(torch.tensor(math.log(initial_dual))), slack
        self.optimizer = Optimizer(
            "representation",
            [(network.parameters(), 1), ([self.log_dual], dual_rate_factor)],
            learning_rate,
        )
        self.model = plain_mlp(dimensions, width, depth, 2 * dimensions, nn.ReLU)
        self.model_optimizer = Optimizer("model", [(self.model.parameters(), 1)], learning_rate)

    def _ascend(self, reward: Tensor, change: Tensor, rows: TensorDict) -> Metrics:
        state = self.representation.state(rows["observation"])
        move = self.representation.state(rows["next_observation"]) - state
        mean, log_std = self.model(state).chunk(2, dim=-1)
        log_std = log_std.clamp(-MAX_LOG_STD, MAX_LOG_STD)
        distance = controllability_distance(move, mean, log_std).detach()
        model_loss = -Normal(mean, log_std.exp(), validate_args=False).log_prob(move).mean()
        self.model_optimizer.step(model_loss)

        dual = self.log_dual.detach().exp()
        slackness = (distance - change.square().mean(-1)).clamp(max=self.slack).mean()
        self.optimizer.step(-(reward + dual * slackness) + self.log_dual * slackness.detach())
        return {"dual": dual, "distance": distance.mean(), "model_loss": model_loss.detach()}
