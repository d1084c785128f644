"""MuJoCo on the CPU's threads."""

import torch
from torch import Tensor

from skillstack.core.errors import needs_extra
from skillstack.core.threads import simulation_threads
from skillstack.sim.robot import Robot
from skillstack.sim.simulator import State

with needs_extra("This body"):
    import mujoco


class CpuSimulator:
    device = torch.device("cpu")

    def __init__(self, robot: Robot, num_envs: int):
        from mujoco.batch import Batch  # which MuJoCo has from 4.2 on

        self.batch, self._substeps = (
            Batch(robot.model, num_envs, simulation_threads()),
            robot.substeps,
        )
        self.state = State(
            *map(torch.from_numpy, [self.batch.qpos, self.batch.qvel, self.batch.time])
        )

    def reset(self, where: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        indices = where.numpy().nonzero()[0]
        if len(indices):
            self.batch.reset(indices, stage=mujoco.mjtStage.mjSTAGE_NONE.value)
            self.batch.qpos[indices] = qpos.numpy()[indices]
            self.batch.qvel[indices] = qvel.numpy()[indices]

    def step(self, controls: Tensor) -> None:
        self.batch.ctrl = controls.numpy()
        self.batch.step(nstep=self._substeps)
