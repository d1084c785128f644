"""Moving at a commanded velocity while facing that way, as in AMP's task of a target heading."""

import math

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import SkillstackError, check_fractions, check_positive
from skillstack.core.rotations import angle_from, turned
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.spaces import Velocities
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective, Outcomes

POSTURE_TOLERANCE = 0.2  # rad


class Steer(Objective):
    """r = scale * ((1 - facing_weight) * exp(-‖v - v*‖² / tolerance²) + facing_weight * f).

    v is the root's horizontal velocity, and v* the command. f = (1 - |θ| / π)², where θ is the
    angle from the heading to v*. Under a command to stand, f = exp(-posture² / 0.2²) instead.
    configs/objective/steer.yaml describes each setting.
    """

    def __init__(
        self,
        interface: Interface,
        *,
        tolerance: Schedule = 0.5,
        facing_weight: float = 0.5,
        scale: Schedule = 1.0,
    ):
        super().__init__(interface.vectors(["velocity", "heading", "posture"]))
        if not isinstance(interface.command, Velocities):
            raise SkillstackError(
                f"Steer needs a level whose command space is Velocities, not {interface.command}."
            )
        check_fractions(facing_weight=facing_weight)
        self.commands, self.facing_weight = interface.command, facing_weight
        self.tolerance = Scheduled("tolerance", tolerance, check_positive)
        self.scale = Scheduled("scale", scale)

    def reward(self, rows: TensorDict) -> Tensor:
        after, command = rows["next_observation"], rows["command"]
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
