"""MuJoCo's own `MjModel` and `MjData`, as a batch of one."""

import copy
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from skillstack.core.errors import needs_extra
from skillstack.sim.scene import Scene, State

with needs_extra("This body"):
    import mujoco


class SingleSimulator:
    device = torch.device("cpu")

    def __init__(self, scene: Scene):
        self.model, self._substeps = copy.copy(scene.model), scene.substeps
        self.data = mujoco.MjData(self.model)
        self._compute = mujoco.mj_forward if scene.own_sensors else mujoco.mj_kinematics

    @property
    def state(self) -> State:
        data = self.data
        arrays = data.qpos, data.qvel, np.array(data.time), data.ctrl, data.sensordata
        return State(*(torch.from_numpy(each[None]) for each in arrays))

    def with_derived(self, fields: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return fields

    def vary(self, where: Tensor, fields: Mapping[str, Tensor]) -> None:
        for name, values in fields.items():
            getattr(self.model, name)[:] = values[0].numpy()
        mujoco.mj_setConst(self.model, self.data)

    def reset(self, where: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        mujoco.mj_resetData(self.model, self.data)
        self.pose(qpos[0].numpy(), qvel[0].numpy())

    def pose(self, qpos: np.ndarray, qvel: np.ndarray) -> None:
        self.data.qpos, self.data.qvel = qpos, qvel
        self._compute(self.model, self.data)

    def step(self, controls: Tensor) -> None:
        self.data.ctrl = controls[0].numpy()
        mujoco.mj_step(self.model, self.data, self._substeps)

    def check(self) -> None:
        """MuJoCo allots contacts as it needs them."""
