"""MuJoCo Warp, for CUDA. It also runs on a CPU, slowly. Its state is in single precision."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError, needs_extra
from skillstack.sim.scene import Scene, State

with needs_extra("backend=warp"):
    import mujoco
    import mujoco_warp
    import warp

# Warp allots contacts and constraints in advance, so their numbers follow from the model.
MIN_CONTACTS, CONTACTS_PER_GEOM = 32, 4  # for each robot. A box lies on four corners.
_KINDS = mujoco_warp.OverflowType
_DROPPED = int(_KINDS.NEFC | _KINDS.NJMAX_NNZ | _KINDS.BROADPHASE | _KINDS.NARROWPHASE)
# The fields of the model in which copies may differ, and those that mj_setConst derives from them.
_VARIED = (
    *("body_mass", "body_inertia", "geom_friction", "pair_friction"),
    *("actuator_gainprm", "actuator_biasprm", "actuator_delay"),
)
_DERIVED = "body_subtreemass", "body_invweight0", "dof_invweight0", "tendon_invweight0"


def capacity(model: Any) -> tuple[int, int]:
    """Contacts, and rows of constraints, for each robot."""
    solid = (model.geom_contype | model.geom_conaffinity).astype(bool)
    solid[model.pair_geom1] = solid[model.pair_geom2] = True
    moving = int((solid & (model.body_weldid[model.geom_bodyid] > 0)).sum())
    contacts = max(MIN_CONTACTS, CONTACTS_PER_GEOM * moving)
    # A friction pyramid has 2 (condim - 1) rows. Each joint may have a limit and friction.
    rows = max(2 * (max([*model.geom_condim[solid], *model.pair_dim, 1]) - 1), 1)
    return contacts, int(contacts * rows + 2 * model.nv + 6 * model.neq)


class WarpSimulator:
    """varied: whether each copy needs a model of its own."""

    def __init__(self, scene: Scene, num_envs: int, device: torch.device, varied: bool = False):
        warp.config.log_level = warp.LOG_WARNING
        warp.init()
        self._substeps, self._device = scene.substeps, warp.get_device(str(device))
        own = [x for x in (*_VARIED, *_DERIVED) if varied and getattr(scene.model, x).size]
        self._scratch = copy.copy(scene.model), mujoco.MjData(scene.model)
        with warp.ScopedDevice(self._device):
            self._model = mujoco_warp.put_model(scene.model, dict.fromkeys(own, num_envs))
            self._contacts, constraints = capacity(scene.model)
            self._data = data = mujoco_warp.make_data(
                scene.model, num_envs, nconmax=self._contacts, njmax=constraints
            )
            mujoco_warp.reset_data(self._model, data)
            # With qpos and qvel, these are all that one step passes on to the next.
            carried = (
                data.time,
                data.ctrl,
                data.sensordata,
                data.act,
                data.qacc_warmstart,
                data.history,
            )
            tensors = [warp.to_torch(each) for each in carried if each.size]
            self._carried, self._graph = [(each, each.clone()) for each in tensors], None
            if self._device.is_cuda:  # one launch in place of hundreds
                self._integrate()  # which compiles the kernels
                with warp.ScopedCapture() as capture:
                    self._integrate()
                self._graph = capture.graph
        arrays = data.qpos, data.qvel, data.time, data.ctrl, data.sensordata
        self.state = State(*map(warp.to_torch, arrays))
        self.device, self._overflow = self.state.qpos.device, warp.to_torch(data.overflow)
        self._overflow.zero_()  # the steps above began in the file's pose, perhaps in the floor
        self._fields = {name: warp.to_torch(getattr(self._model, name)) for name in own}

    def with_derived(self, fields: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """On the CPU and in advance, since Warp's `set_const` would take longer than a step."""
        model, data = self._scratch
        for name, values in fields.items():
            getattr(model, name)[:] = values
        mujoco.mj_setConst(model, data)
        return {name: getattr(model, name).copy() for name in self._fields}

    def vary(self, where: Tensor, fields: Mapping[str, Tensor]) -> None:
        for name, values in fields.items():
            _put(self._fields[name], where, values)

    def reset(self, where: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        """In place of Warp's `reset_data`, which spends 11 ms in Python on every call."""
        for own, given in [(self.state.qpos, qpos), (self.state.qvel, qvel), *self._carried]:
            _put(own, where, given)

    def check(self) -> None:
        if (self._overflow & _DROPPED).any():
            raise SkillstackError(
                f"The robots have had more than the {self._contacts} contacts each that Warp "
                "has room for, so their physics is wrong. Simplify the collision shapes, or use "
                "backend=cpu."
            )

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


def _put(own: Tensor, where: Tensor, given: Tensor) -> None:
    own.copy_(torch.where(where.view(-1, *[1] * (own.ndim - 1)), given, own))
