"""One copy of a task, as an ordinary Gymnasium environment."""

import math
from typing import Any, cast

import gymnasium
import numpy as np
import torch

from skillstack.core.errors import needs_extra
from skillstack.envs.builtin.step import TaskStep
from skillstack.envs.tasks.task import SceneTask
from skillstack.sim.backends.single import SingleSimulator
from skillstack.sim.scene import State

with needs_extra("This body"):
    import mujoco

FRAME_SIZE, GHOST_COLOUR = 240, [0.35, 0.75, 0.4, 1.0]


class SingleEnv(gymnasium.Env):
    """It has `model`, `data`, `dt`, `set_state` and `_get_obs`, as Gymnasium's own bodies do."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, task: SceneTask, render_mode: str | None = None):
        self.task, self.render_mode, self.simulator = task, render_mode, SingleSimulator(task.scene)
        self.model, self.data, self.dt = self.simulator.model, self.simulator.data, task.scene.dt
        self._step = TaskStep(task, self.simulator)
        self.metadata = self.metadata | self._step.metadata
        self.observation_space, self.action_space = self._step.spaces()
        self._renderer: Any = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        after = [0] if seed is None and self.data.time else None
        self._step.start(torch.tensor([True]), self._step.draw([self.np_random], after))
        return self._get_obs(), {}

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward, terms, terminated, success = self._step(torch.tensor(np.asarray(action)[None]))
        info: dict[str, Any] = {} if success is None else {"success": bool(success)}
        info["reward_terms"] = dict(zip(self._step.term_names, terms[0].tolist(), strict=True))
        truncated = round(self.data.time / self.dt) >= (self.task.time_limit or math.inf)
        return self._get_obs(), float(reward), bool(terminated), truncated, info

    @property
    def workspace(self) -> np.ndarray:
        """An arm's: the lowest and the highest corner of the box in which goals are drawn."""
        return cast(Any, self.task).workspace

    def move_goal(self, place: np.ndarray) -> None:
        """To an x and a y. A goal of several places in space moves as a whole."""
        goal = self._step.draws["goal"]
        places = goal.view(-1, 2 if goal.shape[1] == 2 else 3)[:, :2]
        places += torch.from_numpy(place) - places[0].clone()

    def set_state(self, qpos: np.ndarray, qvel: np.ndarray) -> None:
        self.simulator.pose(qpos, qvel)

    def _get_obs(self) -> dict[str, np.ndarray]:
        return {name: values.numpy()[0] for name, values in self._step.observe().items()}

    def render(self) -> Any:
        if self._renderer is None:
            self._renderer = mujoco.Renderer(self.model, FRAME_SIZE, FRAME_SIZE)
        camera, state = mujoco.MjvCamera(), State(*(each[0] for each in self.simulator.state))
        draws = {name: each[0] for name, each in self._step.draws.items()}
        self.task.aim(camera, state)
        mujoco.mj_camlight(self.model, self.data)
        self._renderer.update_scene(self.data, camera)
        scene = self._renderer.scene
        # Without a graphics card, these two would take most of the time.
        scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        if (ghost := self.task.ghost(state, draws)) is not None:
            self._draw_ghost(ghost, scene)
        if marker := self.task.marker(state, draws):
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
