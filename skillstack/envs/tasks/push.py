"""A fingertip and a block on a table. The block moves only while it is pushed."""

from importlib.resources import files
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skillstack.core.errors import needs_extra
from skillstack.envs.tasks.task import Result, RobotTask, Start
from skillstack.sim.robot import Robot
from skillstack.sim.simulator import State

with needs_extra("This body"):
    import mujoco

START_DISTANCE = 0.15  # m from the block's centre
HAND, BLOCK, YAW = slice(0, 2), slice(2, 4), slice(4, 5)  # of qpos


class PushTask(RobotTask):
    """The fingertip starts on any side of the block. The reward is the block's move along x."""

    def __init__(self) -> None:
        xml = files("skillstack.envs.tasks").joinpath("push.xml").read_text()
        self.robot = Robot(mujoco.MjModel.from_xml_string(xml), substeps=5)

    def draw_start(self, random: np.random.Generator) -> Start:
        qpos, angle = np.zeros(self.robot.model.nq), random.uniform(0, 2 * np.pi)
        qpos[HAND] = START_DISTANCE * np.array([np.cos(angle), np.sin(angle)])
        return Start(qpos, np.zeros(self.robot.model.nv), np.zeros(0))

    def observe(self, state: State, goal: Tensor) -> dict[str, Tensor]:
        """`position` is the block's. `body` is the fingertip's, on the table and from the block,
        the block's yaw up to a quarter turn, and all velocities."""
        hand, block, angle = state.qpos[..., HAND], state.qpos[..., BLOCK], 4 * state.qpos[..., YAW]
        body = torch.cat([hand, hand - block, angle.cos(), angle.sin(), state.qvel], dim=-1)
        return {"body": body, "position": block}

    def result(self, before: State, state: State, goal: Tensor) -> Result:
        reward = (state.qpos - before.qpos)[..., BLOCK.start]
        return Result(reward, torch.zeros_like(reward, dtype=torch.bool), None)

    def aim(self, camera: Any, state: State) -> None:
        camera.lookat, camera.azimuth, camera.elevation, camera.distance = [0, 0, 0], 90, -65, 2.0

    def marker(self, state: State, goal: Tensor) -> None:
        return None
