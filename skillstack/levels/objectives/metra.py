"""METRA (Park, Rybkin and Levine 2024): skills that go far, as measured in decisions."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core import distributed
from skillstack.core.errors import (
    SkillstackError,
    check_counts,
    check_not_negative,
    check_positive,
    check_switches,
)
from skillstack.core.finite_check import FiniteCheck
from skillstack.core.groups import Groups
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.spaces import Discrete, Space
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.skills import SkillDiscovery, whitening
from skillstack.levels.part import Metrics
from skillstack.levels.shared import Shared
from skillstack.networks.inputs import Inputs
from skillstack.networks.vision import Vision
from skillstack.world_models.representation import Representation


def metra_reward(change: Tensor, skill: Tensor, space: Space) -> Tensor:
    """(φ(s') - φ(s))·z, where a discrete z is 1 at its index and sums to 0."""
    if isinstance(space, Discrete):
        skill = (space.size * skill - 1) / (space.size - 1)
    return (change * skill).sum(-1)


def constraint(change: Tensor, slack: float) -> Tensor:
    """min(ε, 1 - |φ(s') - φ(s)|²), which is below 0 for a step that is too long."""
    return (1 - change.square().sum(-1)).clamp(max=slack)


class METRA(SkillDiscovery):
    """The intrinsic reward is (φ(s') - φ(s))·z, where φ maximises it under ‖φ(s') - φ(s)‖ ≤ 1.

    That Lipschitz constraint makes distance in φ a lower bound on temporal distance, so skills
    must keep going somewhere, and no x-y prior is needed. It is enforced by a Lagrange multiplier.
    With `spread`, the changes are whitened in the reward, as in DADS. Otherwise the constraint
    shrinks an axis that no skill uses yet until it gives no reward.
    configs/objective/metra.yaml describes each setting.
    """

    covariance: Tensor  # of recent changes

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
        initial_dual: float = 30.0,
        dual_rate_factor: float = 10.0,
        slack: float = 1e-3,
        spread: bool = True,
        relabel_fraction: float = 0.5,
        scale: Schedule = 1.0,
        slow_start_steps: int = 0,
    ):
        super().__init__(
            interface,
            interface.groups(observations),
            batch_size=batch_size,
            recent_rows=recent_rows,
            updates_per_step=updates_per_step,
            relabel_fraction=relabel_fraction,
        )
        check_positive(initial_dual=initial_dual, slack=slack)
        check_not_negative(dual_rate_factor=dual_rate_factor)
        # A shift between an observation and the next would be taken for motion.
        inputs = Inputs(self.groups, 0, interface.images, replace(vision, shift=0))
        self.representation = Representation(inputs, width, depth, self.skills.size)
        self.log_dual = nn.Parameter(torch.tensor(math.log(initial_dual)))
        self.optimizer = Optimizer(
            "representation",
            [(self.representation.parameters(), 1), ([self.log_dual], dual_rate_factor)],
            learning_rate,
        )
        check_counts(0, slow_start_steps=slow_start_steps)
        if slow_start_steps and not inputs.vectors:
            raise SkillstackError("slow_start_steps needs observations that are not images.")
        self.starting = Scheduled("slow_start_steps", lambda step: step < slow_start_steps)
        check_switches(spread=spread)
        self.spread = spread
        self.register_buffer("covariance", torch.zeros(self.skills.size, self.skills.size))
        self.slack, self.scale = slack, Scheduled("scale", scale)
        self.finite_check = FiniteCheck(
            "METRA's reward is not finite: its representation has diverged."
        )

    def shared(self) -> Shared:
        return Shared(representation=self.representation)

    def embed(self, observation: Groups) -> Tensor:
        return self.representation(observation)

    def reward(self, rows: TensorDict) -> Tensor:
        way = self.representation.way(rows["observation"], rows["next_observation"])
        reward = metra_reward(way, rows["command"], self.skills)
        return self.scale.value * self.finite_check.require_finite(reward)

    def fit(self, rows: TensorDict) -> Metrics:
        """The representation ascends reward + dual * constraint, and the dual descends it."""
        self.representation.observe(rows["observation"], rows["next_observation"])
        if self.starting.value:
            self.representation.use_slow_features()
        change = self.embed(rows["next_observation"]) - self.embed(rows["observation"])
        dual = self.log_dual.detach().exp()
        reward = metra_reward(change, rows["command"], self.skills).mean()
        slackness = constraint(change, self.slack).mean()
        self.optimizer.step(-(reward + dual * slackness) + self.log_dual * slackness.detach())
        change = change.detach()
        self.covariance.lerp_(distributed.mean(change.T @ change / len(change)), 0.05)
        if self.spread:
            self.representation.gains = whitening(self.covariance, self.skills.rank)
        else:  # it may have been loaded from a run that had it on
            nn.init.eye_(self.representation.gains)
        length = change.norm(dim=-1).mean()
        return {"raw_reward": reward.detach(), "step_length": length, "dual": dual}
