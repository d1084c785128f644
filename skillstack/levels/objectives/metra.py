"""METRA (Park, Rybkin and Levine 2024): skills that go far, as measured in decisions."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import check_counts, check_not_negative, check_positive
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import FirstSteps, Schedule
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.directions import DirectionalSkills
from skillstack.levels.objectives.skills import skill_size
from skillstack.levels.part import Metrics
from skillstack.networks.inputs import Inputs
from skillstack.networks.vision import Vision
from skillstack.world_models.representation import TemporalRepresentation


def constraint(change: Tensor, slack: float) -> Tensor:
    """min(ε, 1 - |φ(s') - φ(s)|²), which is below 0 for a step that is too long."""
    return (1 - change.square().sum(-1)).clamp(max=slack)


class METRA(DirectionalSkills):
    """The intrinsic reward is (φ(s') - φ(s))·z, where φ maximises it under ‖φ(s') - φ(s)‖ ≤ 1.

    That Lipschitz constraint makes distance in φ a lower bound on temporal distance, so skills
    must keep going somewhere, and no x-y prior is needed. It is enforced by a Lagrange multiplier.
    configs/objective/metra.yaml describes each setting.
    """

    representation: TemporalRepresentation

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
        # A shift between an observation and the next would be taken for motion.
        inputs = Inputs(
            interface.inputs(observations), 0, interface.images, replace(vision, shift=0)
        )
        super().__init__(
            interface,
            TemporalRepresentation(inputs, width, depth, skill_size(self, interface)),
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
            [(self.representation.parameters(), 1), ([self.log_dual], dual_rate_factor)],
            learning_rate,
        )
        check_counts(0, slow_start_steps=slow_start_steps)
        self.starting = FirstSteps(slow_start_steps)

    def _observe(self, rows: TensorDict) -> None:
        super()._observe(rows)
        if self.starting.lasts and self.representation.inputs.vectors:
            self.representation.use_slow_features()

    def _ascend(self, reward: Tensor, change: Tensor, rows: TensorDict) -> Metrics:
        """The representation ascends reward + dual * constraint, and the dual descends it."""
        dual, slackness = self.log_dual.detach().exp(), constraint(change, self.slack).mean()
        self.optimizer.step(-(reward + dual * slackness) + self.log_dual * slackness.detach())
        return {"dual": dual}
