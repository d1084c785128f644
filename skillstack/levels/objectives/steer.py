"""Moving at a commanded velocity while facing that way, as in AMP's task of a target heading."""

import math
from dataclasses import dataclass

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.rotations import angle_from, turned
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.settings import Fraction, Positive, takes_settings
from skillstack.core.spaces import Velocities
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective, Outcomes, Scaled

POSTURE_TOLERANCE = 0.2  # rad


@dataclass(frozen=True)
class SteerSettings(Scaled):
    tolerance: Schedule[Positive] = 0.5
    """The error in m/s at which the velocity's term has fallen to 1/e."""
    facing_weight: Fraction = 0.5
    """The share of the reward that is for facing the way, or for standing upright."""


class Steer(Objective):
    """r = scale * ((1 - facing_weight) * exp(-‖v - v*‖² / tolerance²) + facing_weight * f).

    v is the root's horizontal velocity, and v* the command. f = (1 - |θ| / π)², where θ is the
    angle from the heading to v*. Under a command to stand, f = exp(-posture² / 0.2²) instead.
    """

    @takes_settings
    def __init__(self, interface: Interface, settings: SteerSettings):
        super().__init__(interface.vectors(["velocity", "heading", "posture"]))
        if not isinstance(interface.command, Velocities):
            raise SkillstackError(
                f"Steer needs a level whose command space is Velocities, not {interface.command}."
            )
        self.commands, self.facing_weight = interface.command, settings.facing_weight
        self.tolerance, self.scale = Scheduled(settings.tolerance), Scheduled(settings.scale)

    def reward(self, batch: TensorDict) -> Tensor:
        after, command = batch["next_observation"], batch["command"]
        velocity = turned(after["velocity"], *after["heading"].unbind(-1))
        error = self.commands.distance(velocity, command) / self.tolerance.value
        facing = torch.where(
            self.commands.is_moving(command),
            (1 - angle_from(after["heading"], command).abs() / math.pi).square(),
            (-(after["posture"][..., 0] / POSTURE_TOLERANCE).square()).exp(),
        )
        return self.scale.value * (-error.square()).exp().lerp(facing, self.facing_weight)

    def summarize(self, outcomes: Outcomes) -> dict[str, float]:
        """The mean speed is over the whole episode, with its start from rest and its first turn."""
        wanted = self.commands.place(outcomes.commands).norm(dim=-1)
        angles = angle_from(outcomes.last["heading"], outcomes.commands)
        return {
            "speed_error": (outcomes.mean["velocity"].norm(dim=-1) - wanted).abs().mean().item(),
            "heading_error_degrees": angles.abs().mean().rad2deg().item(),
        }
