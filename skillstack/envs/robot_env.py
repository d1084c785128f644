"""One robot and its task, as an ordinary Gymnasium environment."""

import copy
import math
from typing import Any

import gymnasium
import numpy as np
import torch

from skillstack.core.errors import needs_extra
from skillstack.envs.tasks.task import RobotTask
from skillstack.sim.simulator import State

with needs_extra("This body"):
    import mujoco

FRAME_SIZE, GHOST_COLOUR = 240, [0.35, 0.75, 0.4, 1.0]


class RobotEnv(gymnasium.Env):
    """It has `model`, `data`, `dt`, `set_state` and `_get_obs`, as Gymnasium's own bodies do."""

    def __init__(self, task: RobotTask, render_mode: str | None):
        self.task, self.render_mode = task, render_mode
        self.model, self.dt = copy.copy(task.robot.model), task.robot.dt
        self.metadata = self.metadata | task.metadata
        self.data = mujoco.MjData(self.model)
        self.observation_space, self.action_space = task.spaces()
        self._renderer: Any = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        qpos, qvel, self.goal = self.task.draw_start(self.np_random)
        for name, values in (fields := self.task.variation(self.goal)).items():
            getattr(self.model, name)[:] = values
        if fields:
            mujoco.mj_setConst(self.model, self.data)
        mujoco.mj_resetData(self.model, self.data)
        self.set_state(qpos, qvel)
        return self._get_obs(), {}

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        state, goal = self._state_and_goal()
        before = state.copy()
        self.data.ctrl = self.task.controls(state, goal, torch.tensor(np.asarray(action))).numpy()
        if (push := self.task.push(state, goal)) is not None:
            state.qvel[:2] += push
        mujoco.mj_step(self.model, self.data, self.task.robot.substeps)
        reward, terminated, success = self.task.result(before, *self._state_and_goal())
        info = {} if success is None else {"success": bool(success)}
        truncated = round(self.data.time / self.dt) >= (self.task.time_limit or math.inf)
        return self._get_obs(), float(reward), bool(terminated), truncated, info

    def set_state(self, qpos: np.ndarray, qvel: np.ndarray) -> None:
        self.data.qpos, self.data.qvel = qpos, qvel
        mujoco.mj_kinematics(self.model, self.data)

    def _get_obs(self) -> dict[str, np.ndarray]:
        groups = self.task.observation(*self._state_and_goal())
        return {name: values.numpy() for name, values in groups.items()}

    def _state_and_goal(self) -> tuple[State, torch.Tensor]:
        data = self.data
        arrays = data.qpos, data.qvel, np.array(data.time), data.ctrl, data.sensordata
        return State(*map(torch.from_numpy, arrays)), torch.from_numpy(np.asarray(self.goal))

    def render(self) -> Any:
        if self._renderer is None:
            self._renderer = mujoco.Renderer(self.model, FRAME_SIZE, FRAME_SIZE)
        camera, (state, goal) = mujoco.MjvCamera(), self._state_and_goal()
        self.task.aim(camera, state)
        mujoco.mj_camlight(self.model, self.data)
        self._renderer.update_scene(self.data, camera)
        scene = self._renderer.scene
        # Without a graphics card, these two would take most of the time.
        scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        if (ghost := self.task.ghost(state, goal)) is not None:
            self._draw_ghost(ghost, scene)
        if marker := self.task.marker(state, goal):
            centre, radius, half_height = marker
            mujoco.mjv_initGeom(
                scene.geoms[scene.ngeom],
                mujoco.mjtGeom.mjGEOM_CYLINDER,
                size=np.array([radius, half_height, 0]),
                pos=np.array(centre),
                mat=np.eye(3).flatten(),
                rgba=np.array([0.9, 0.1, 0.1, 1], dtype=np.float32),
            )
            scene.ngeom += 1
        return self._renderer.render()

    def _draw_ghost(self, qpos: np.ndarray, scene: "mujoco.MjvScene") -> None:
        data, first = mujoco.MjData(self.model), scene.ngeom
        data.qpos = qpos
        mujoco.mj_kinematics(self.model, data)
        moving = mujoco.mjtCatBit.mjCAT_DYNAMIC
        mujoco.mjv_addGeoms(
            self.model, data, mujoco.MjvOption(), mujoco.MjvPerturb(), moving, scene
        )
        for geom in scene.geoms[first : scene.ngeom]:
            geom.rgba, geom.matid = GHOST_COLOUR, -1

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
