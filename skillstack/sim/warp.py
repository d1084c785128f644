"""MuJoCo Warp, for CUDA. It also runs on a CPU, slowly. Its state is in single precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from skillstack.core.errors import needs_extra
from skillstack.sim.robot import Robot
from skillstack.sim.simulator import State

with needs_extra("backend=warp"):
    import mujoco_warp
    import warp

# Warp allots these for each robot in advance, and drops any beyond them.
MAX_CONTACTS, MAX_CONSTRAINTS = 32, 160


class WarpSimulator:
    def __init__(self, robot: Robot, num_envs: int, device: torch.device):
        warp.config.log_level = warp.LOG_WARNING
        warp.init()
        self._substeps, self._device = robot.substeps, warp.get_device(str(device))
        with warp.ScopedDevice(self._device):
            self._model = mujoco_warp.put_model(robot.model)
            self._data = data = mujoco_warp.make_data(
                robot.model, num_envs, nconmax=MAX_CONTACTS, njmax=MAX_CONSTRAINTS
            )
            self._graph = None
            if self._device.is_cuda:  # one launch in place of hundreds
                self._integrate()  # which compiles the kernels
                with warp.ScopedCapture() as capture:
                    self._integrate()
                self._graph = capture.graph
        arrays = data.qpos, data.qvel, data.time, data.ctrl, data.sensordata
        self.state = State(*map(warp.to_torch, arrays))
        self.device = self.state.qpos.device

    def reset(self, where: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        with self._in_order_with_torch():
            mujoco_warp.reset_data(self._model, self._data, warp.from_torch(where))
        for own, given in [(self.state.qpos, qpos), (self.state.qvel, qvel)]:
            own.copy_(torch.where(where[:, None], given, own))
        self.state.sensors.masked_fill_(where[:, None], 0)

    def step(self, controls: Tensor) -> None:
        self.state.controls.copy_(controls)
        with self._in_order_with_torch():
            if self._graph is None:
                self._integrate()
            else:
                warp.capture_launch(self._graph)

    def _integrate(self) -> None:
        for _ in range(self._substeps):
            mujoco_warp.step(self._model, self._data)

    @contextmanager
    def _in_order_with_torch(self) -> Iterator[None]:
        stream = warp.stream_from_torch(self.device) if self._device.is_cuda else None
        with warp.ScopedDevice(self._device), warp.ScopedStream(stream):
            yield
