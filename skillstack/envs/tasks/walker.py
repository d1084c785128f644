"""The planar Walker, going forward or keeping up with a pacer."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from skillstack.core.errors import check_switches
from skillstack.envs.tasks.task import Result, RobotTask, Start
from skillstack.sim.robot import walker
from skillstack.sim.simulator import State

PACER_SPEEDS = 0.7, 1.4


class WalkerTask(RobotTask):
    """The reward is the metres gained along x, and a fall ends the episode.

    With `pacer`, it is exp(-gap²) instead, where the group `goal` is the gap in metres to a pacer
    whose speed is drawn for each episode and is not observed.
    """

    def __init__(self, pacer: bool = False):
        check_switches(pacer=pacer)
        self.pacer, self.robot = pacer, walker()

    def draw_start(self, random: np.random.Generator) -> Start:
        """Standing still. The goal is the pacer's speed."""
        model = self.robot.model
        qpos = model.qpos0 + random.uniform(-0.02, 0.02, model.nq)
        qvel = random.uniform(-0.02, 0.02, model.nv)
        return Start(qpos, qvel, random.uniform(*PACER_SPEEDS, 1))

    def observe(self, state: State, goal: Tensor) -> dict[str, Tensor]:
        """`body` is the height, the pitch and 6 joint angles, and then their velocities."""
        groups = {
            "body": torch.cat([state.qpos[..., 1:], state.qvel[..., 1:]], dim=-1),
            "position": state.qpos[..., :1],
            "velocity": state.qvel[..., :1],
        }
        return groups | {"goal": _gap(state, goal)[..., None]} if self.pacer else groups

    def result(self, before: State, state: State, goal: Tensor) -> Result:
        x, height, pitch = state.qpos[..., :3].unbind(-1)
        reward = (-_gap(state, goal).square()).exp() if self.pacer else x - before.qpos[..., 0]
        return Result(reward, (height < 0.8) | (pitch.abs() > 1), None)

    def aim(self, camera: Any, state: State) -> None:
        camera.lookat, camera.azimuth, camera.elevation = [float(state.qpos[0]), 0, 0.75], 90, -10
        camera.distance = 2.6

    def marker(self, state: State, goal: Tensor) -> tuple[list[float], float, float] | None:
        return ([float(goal[0] * state.seconds), 0.5, 0.7], 0.02, 0.7) if self.pacer else None


def _gap(state: State, goal: Tensor) -> Tensor:
    return goal[..., 0] * state.seconds - state.qpos[..., 0]
