"""A clock that tells a legged robot which of its feet to lift (Siekmann et al. 2021).

Without one, the first gait that a learner finds is often a shuffle or a hop, and it stays one.
"""

import math

import numpy as np
import torch
from torch import Tensor

from skillstack.core.constants import constant
from skillstack.sim.legged.robot import LeggedRobot
from skillstack.sim.scene import State

STRIDES, LIFT = 0.45, 0.25  # in each sqrt(L / g), and of the leg length L


def usual_frequency(robot: LeggedRobot) -> float:
    return round(STRIDES / robot.time_scale, 2)


def alternating(footprint: np.ndarray) -> np.ndarray:
    """1 or -1 for each foot at an x and y, in turn along each side, and opposite across the body.

    Four legs then trot, and six have a tripod gait.
    """
    x, left = footprint[:, 0], footprint[:, 1] > footprint[:, 1].mean()
    ahead = ((x > x[:, None]) & (left == left[:, None])).sum(1)
    return 1.0 - 2 * ((ahead + left) % 2)


class GaitClock:
    def __init__(self, robot: LeggedRobot, frequency: float):
        self.robot, self.frequency = robot, frequency
        self._signs = alternating(robot.feet.at_rest)

    def observe(self, state: State, angles: Tensor) -> dict[str, Tensor]:
        """`clock` is the cosine and sine of the phase φ. With w = ±sin φ for each foot, and
        its lift h as a share of LIFT, `gait_error` has two entries. That of stepping is the mean of
        max(w - h, 0) where w > 0, and elsewhere of |w| if the foot is up. That of standing is the
        mean h plus 3 times the mean size of `angles`, which are from the pose."""
        robot, phase = self.robot, 2 * math.pi * self.frequency * state.seconds
        clock, feet = (
            torch.stack([phase.cos(), phase.sin()], -1),
            robot.feet.read(robot.scene, state),
        )
        wanted = clock[..., 1:] * constant(self._signs, clock)
        lift = robot.scene.above_ground(feet.positions) - constant(robot.feet.at_rest[:, 2], clock)
        lift, up = (lift / (LIFT * robot.leg_length)).clamp(0, 2), 1 - feet.touching
        stepping = ((wanted - lift).relu() + (-wanted).relu() * up).mean(-1)
        standing = lift.mean(-1) + 3 * angles.abs().mean(-1)
        return {"clock": clock, "gait_error": torch.stack([stepping, standing], -1)}
