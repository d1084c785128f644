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

    def observe(self, state: State) -> dict[str, Tensor]:
        """`clock` is the cosine and sine of the phase φ. With w = ±sin φ for each foot,
        `gait_error` is the mean of max(w - its lift / LIFT, 0) where w > 0, and elsewhere of |w| if
        it is off the ground."""
        robot, phase = self.robot, 2 * math.pi * self.frequency * state.seconds
        clock = torch.stack([phase.cos(), phase.sin()], -1)
        feet = robot.feet.read(robot.scene, state)
        wanted = clock[..., 1:] * constant(self._signs, clock)
        lift = robot.feet.lifts(robot.scene, feet)
        too_low = (wanted - lift.relu() / (LIFT * robot.leg_length)).relu()
        errors = too_low + (-wanted).relu() * (1 - feet.touching)
        return {"clock": clock, "gait_error": errors.mean(-1, keepdim=True)}
