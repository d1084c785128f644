"""MuJoCo on the CPU's threads."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from skillstack.core.errors import needs_extra
from skillstack.core.threads import simulation_threads
from skillstack.sim.scene import Scene, State

with needs_extra("This body"):
    import mujoco


class ThreadedSimulator:
    device = torch.device("cpu")

    def __init__(self, scene: Scene, num_envs: int):
        from mujoco.batch import Batch  # which MuJoCo has from 4.2 on

        self.batch = batch = Batch(scene.model, num_envs, simulation_threads())
        self._substeps, self._senses_at_reset = scene.substeps, bool(scene.own_sensors)
        self.sensors = np.zeros_like(batch.sensordata)  # the batch's own are read-only
        arrays = batch.qpos, batch.qvel, batch.time, batch.ctrl, self.sensors
        self.state = State(*map(torch.from_numpy, arrays))

    def reset(self, where: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        indices = where.numpy().nonzero()[0]
        if len(indices):
            self.batch.reset(indices, stage=mujoco.mjtStage.mjSTAGE_NONE.value)
            self.batch.qpos[indices] = qpos.numpy()[indices]
            self.batch.qvel[indices] = qvel.numpy()[indices]
            self.sensors[indices] = 0
            if self._senses_at_reset:
                self.batch.forward(indices)
                self.sensors[indices] = self.batch.sensordata[indices]

    def with_derived(self, fields: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return fields

    def vary(self, where: Tensor, fields: Mapping[str, Tensor]) -> None:
        indices = where.numpy().nonzero()[0]
        for name, values in fields.items():
            self.batch.expand(name)[indices] = values.numpy()[indices]
        self.batch.set_const(indices)

    def step(self, controls: Tensor) -> None:
        self.batch.ctrl = controls.numpy()
        self.batch.step(nstep=self._substeps)
        self.sensors[:] = self.batch.sensordata

    def check(self) -> None:
        """MuJoCo allots contacts as it needs them."""
