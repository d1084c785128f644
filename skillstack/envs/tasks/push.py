"""A fingertip and a block on a table. The block moves only while it is pushed."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from skillstack.envs.tasks.task import Draws, Outcome, SceneTask, Start
from skillstack.sim.bodies import hand_and_block
from skillstack.sim.scene import State

START_DISTANCE = 0.15  # m from the block's centre


class PushTask(SceneTask):
    """The fingertip starts on any side of the block. The reward is the block's move along x."""

    def __init__(self) -> None:
        self.scene = hand_and_block()
        self.hand, self.block = self.scene.entities["hand"], self.scene.entities["block"]

    def draw_start(self, random: np.random.Generator) -> Start:
        qpos, angle = np.zeros(self.scene.model.nq), random.uniform(0, 2 * np.pi)
        qpos[self.hand.positions] = START_DISTANCE * np.array([np.cos(angle), np.sin(angle)])
        return Start(qpos, np.zeros(self.scene.model.nv), {})

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        """`position` is the block's. `body` is the fingertip's, on the table and from the block,
        the block's yaw up to a quarter turn, and all velocities."""
        hand, (block, yaw) = self.hand.qpos(state), self.block.qpos(state).split([2, 1], dim=-1)
        body = torch.cat([hand, hand - block, (4 * yaw).cos(), (4 * yaw).sin(), state.qvel], dim=-1)
        return {"body": body, "position": block}

    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        move = (self.block.qpos(state) - self.block.qpos(before))[..., 0]
        return Outcome({"progress": move}, torch.zeros_like(move, dtype=torch.bool))

    def aim(self, camera: Any, state: State) -> None:
        camera.lookat, camera.azimuth, camera.elevation, camera.distance = [0, 0, 0], 90, -65, 2.0
