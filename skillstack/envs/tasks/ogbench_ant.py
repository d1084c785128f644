"""OGBench's Ant on an open floor, where it learns the skills for OGBench's mazes."""

import numpy as np
import torch
from torch import Tensor

from skillstack.envs.tasks.ant import AntTask
from skillstack.envs.tasks.floor import Floor
from skillstack.envs.tasks.task import Draws, Start
from skillstack.sim.bodies import ogbench_ant
from skillstack.sim.scene import State

EXTENT = 60.0  # m from the origin, as far as the largest maze reaches


class OgbenchAntTask(AntTask):
    """It starts anywhere and faces any way, as it will in a maze. A flip ends the episode."""

    def __init__(self) -> None:
        self.floor, self.terminate_on_flip, self.scene = Floor(None), True, ogbench_ant()

    def draw_start(self, random: np.random.Generator) -> Start:
        qpos, qvel, draws = super().draw_start(random)
        half_turn = random.uniform(-np.pi, np.pi) / 2
        (w, x, y, z), cosine, sine = qpos[3:7], np.cos(half_turn), np.sin(half_turn)
        qpos[3:7] = cosine * np.array([w, x, y, z]) + sine * np.array([-z, -y, x, w])
        qpos[:2] = random.uniform(-EXTENT, EXTENT, 2)
        return Start(qpos, qvel, draws)

    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]:
        """`body` is OGBench's whole observation, which begins with x and y."""
        return {"body": torch.cat([state.qpos, state.qvel], dim=-1)}
