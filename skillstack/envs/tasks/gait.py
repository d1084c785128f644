"""What makes a gait poor, as costs of one step.

Each is free of units, through the leg length L, the time T = sqrt(L / g) and the speed L / T, so
one set of weights serves robots of any size. None prescribes a rhythm or names a foot, but
`stance` and `imbalance` together favour a trot on four legs, and a tripod gait on six.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from skillstack.core.constants import constant, entries
from skillstack.core.errors import check_keys, check_not_negative
from skillstack.sim.legged.robot import LeggedRobot
from skillstack.sim.simulator import State

WEIGHTS = {
    "tilt": 4.0,  # the squared sine of the trunk's lean
    "rocking": 1.5,  # its squared rates of roll and pitch
    "turning": 45.0,  # its squared rate of yaw
    "speeding": 20.0,  # its squared speed beyond TROT, or the fastest skills crowd the others out
    "bouncing": 4.0,  # its squared vertical speed
    "height": 15.0,  # its squared distance from the standing height
    "action_rate": 0.06,  # the mean squared rate of change of the actions
    "posture": 0.4,  # the mean squared distance of the joints from the pose, in action ranges
    "torque": 1.0,  # the mean squared share of the torque limits
    "dragging": 1.5,  # the feet's mean speed along the floor, fading out as they lift to CLEARANCE
    "touchdowns": 0.4,  # the rate at which a foot lands, which favours long steps
    "imbalance": 1.0,  # the squared distance from the trunk to the middle of the supporting feet
    "stance": 1.0,  # how far the share of feet on the floor is from a half, to keep it stepping
    "knees": 2.0,  # whether anything but a foot is on the floor
}
CLEARANCE = 0.18  # of L
TROT = 0.45  # of L / T


class Trunk(NamedTuple):
    """In the world's frame."""

    up: Tensor  # the axis that is vertical when it stands
    angular_velocity: Tensor


class GaitCost:
    """weights: replacements for some of `WEIGHTS`."""

    def __init__(self, robot: LeggedRobot, weights: Mapping[str, float]):
        check_keys("costs.", weights, WEIGHTS)
        check_not_negative(**{f"costs.{name}": each for name, each in weights.items()})
        self.robot, self.weights = robot, WEIGHTS | dict(weights)
        self.time = float(np.sqrt(robot.leg_length / -robot.model.opt.gravity[2]))
        self._height = (robot.standing[2] + robot.settings.qpos[2]) / 2  # with half of its sag
        own = robot.settings
        self._servos = np.array(
            [own.pose, own.action_range, own.stiffness, own.damping, own.torque_limit]
        )
        footprint = robot.sensors.at_rest[:, :2] - robot.sensors.at_rest[:, :2].mean(0)
        self._footprint = footprint / max(np.sqrt(np.square(footprint).sum(1).mean()), 1e-6)

    def __call__(self, before: State, state: State, trunk: Trunk) -> Tensor:
        costs = self.terms(before, state, trunk)
        weights = constant([self.weights[name] for name in costs], state.qpos)
        return torch.stack(list(costs.values()), dim=-1) @ weights

    def terms(self, before: State, state: State, trunk: Trunk) -> dict[str, Tensor]:
        robot, time = self.robot, self.time
        length, steps = robot.leg_length, time / robot.dt

        pose, ranges, kp, kd, limits = constant(self._servos, state.qpos)
        offsets, actions = entries(state.qpos, robot.angles) - pose, state.controls.clamp(-1, 1)
        torques = kp * (ranges * actions - offsets) - kd * entries(state.qvel, robot.dofs)
        feet, earlier = map(robot.sensors.read, (state.sensors, before.sensors))
        lift = (feet.positions[..., 2] - constant(robot.sensors.at_rest[:, 2], pose)) / length
        speeds = feet.velocities[..., :2].norm(dim=-1) * time / length
        count = feet.touching.sum(-1)
        support = feet.touching @ constant(self._footprint, pose) / count.clamp(min=1)[..., None]
        spin = (trunk.angular_velocity * time).square()
        return {
            "tilt": trunk.up[..., :2].square().sum(-1),
            "rocking": spin[..., :2].sum(-1),
            "turning": spin[..., 2],
            "speeding": (state.qvel[..., :2].norm(dim=-1) * time / length - TROT).relu().square(),
            "bouncing": (state.qvel[..., 2] * time / length).square(),
            "height": ((state.qpos[..., 2] - self._height) / length).square(),
            "action_rate": (steps * (actions - before.controls.clamp(-1, 1))).square().mean(-1),
            "posture": (offsets / ranges.clamp(min=0.1)).square().mean(-1),
            "torque": (torques / limits).clamp(-1, 1).square().mean(-1),
            "dragging": (speeds * (1 - lift / CLEARANCE).clamp(0, 1)).mean(-1),
            "touchdowns": steps * (feet.touching * (1 - earlier.touching)).mean(-1),
            "imbalance": support.square().sum(-1),
            "stance": (2 * feet.touching.mean(-1) - 1).abs(),
            "knees": feet.others_touch,
        }
