"""The Ant of the DADS paper: Gymnasium's body with motors of gear 30, too weak to flip it."""

from importlib.resources import files
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from skillstack.envs.course import GOAL_TOLERANCE, Course
from skillstack.errors import SkillstackError

try:
    import mujoco
    from mujoco.batch import Batch
except ModuleNotFoundError as error:
    raise SkillstackError(
        "The Ant needs MuJoCo 4.2 or later: install skillstack with its 'mujoco' extra."
    ) from error

SUBSTEPS = 5  # of 10 ms
BODY_SIZE = 27  # height, orientation, 8 joint angles, and 14 velocities
FRAME_SIZE = 240


def build_model(gear: float) -> "mujoco.MjModel":
    xml = files("gymnasium").joinpath("envs/mujoco/assets/ant.xml").read_text()
    model = mujoco.MjModel.from_xml_string(xml)
    model.actuator_gear[:, 0] = gear
    # Four times as fast as the file's RK4.
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    model.vis.quality.offsamples = 0
    return model


def _draw_start(
    model: "mujoco.MjModel", course: Course, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Joint positions, velocities and a goal. The noise is that of Gymnasium's Ant."""
    qpos = model.qpos0 + random.uniform(-0.1, 0.1, model.nq)
    qpos[3:7] /= np.linalg.norm(qpos[3:7])
    return qpos, 0.1 * random.standard_normal(model.nv), course.draw_goal(qpos[:2], random)


def _flipped(qpos: np.ndarray) -> np.ndarray:
    """Whether the torso leans more than 60 degrees, from its quaternion."""
    return 1 - 2 * np.square(qpos[..., 4:6]).sum(-1) < 0.5


def _observe(course: Course, qpos: np.ndarray, qvel: np.ndarray, goal: np.ndarray) -> Any:
    return course.observe(np.concatenate([qpos[..., 2:], qvel], axis=-1), qpos[..., :2], goal)


class Ant(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    def __init__(
        self,
        goal_radius: float | None = None,
        gear: float = 30,
        terminate_on_flip: bool = False,
        render_mode: str | None = None,
    ):
        self.course, self.model = Course(goal_radius), build_model(gear)
        self.terminate_on_flip, self.render_mode = terminate_on_flip, render_mode
        self.data = mujoco.MjData(self.model)
        self.observation_space = self.course.observation_space(BODY_SIZE)
        self.action_space = gymnasium.spaces.Box(-1, 1, (self.model.nu,))
        self._renderer: Any = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        data = self.data
        mujoco.mj_resetData(self.model, data)
        data.qpos, data.qvel, self.goal = _draw_start(self.model, self.course, self.np_random)
        mujoco.mj_kinematics(self.model, data)
        return _observe(self.course, data.qpos, data.qvel, self.goal), {}

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        data, before = self.data, self.data.qpos[:2].copy()
        data.ctrl = action
        mujoco.mj_step(self.model, data, SUBSTEPS)
        reward, success = self.course.score(before, data.qpos[:2], self.goal)
        observation = _observe(self.course, data.qpos, data.qvel, self.goal)
        terminated = bool(success or (self.terminate_on_flip and _flipped(data.qpos)))
        return observation, float(reward), terminated, False, self.course.info(bool(success))

    def render(self) -> Any:
        if self._renderer is None:
            self._renderer = mujoco.Renderer(self.model, FRAME_SIZE, FRAME_SIZE)
        camera = mujoco.MjvCamera()
        camera.lookat, camera.azimuth, camera.elevation = [*self.data.qpos[:2], 0.4], 90, -45
        camera.distance = 4.5 if self.course.goal_radius is None else 8
        self._renderer.update_scene(self.data, camera)
        scene = self._renderer.scene
        # Without a graphics card, these two would take most of the time.
        scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        if self.course.goal_radius is not None:
            mujoco.mjv_initGeom(
                scene.geoms[scene.ngeom],
                mujoco.mjtGeom.mjGEOM_CYLINDER,
                size=np.array([GOAL_TOLERANCE, 0.02, 0]),
                pos=np.array([*self.goal, 0.02]),
                mat=np.eye(3).flatten(),
                rgba=np.array([0.9, 0.1, 0.1, 1], dtype=np.float32),
            )
            scene.ngeom += 1
        return self._renderer.render()

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()


class BatchedAnt(VectorEnv):
    """Many Ants on MuJoCo's thread pool, equal step for step to as many `Ant`s."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int,
        max_episode_steps: int,
        goal_radius: float | None = None,
        gear: float = 30,
        terminate_on_flip: bool = False,
    ):
        self.terminate_on_flip = terminate_on_flip
        self.num_envs, self.max_episode_steps = num_envs, max_episode_steps
        self.course, self.model = Course(goal_radius), build_model(gear)
        self.single_observation_space = self.course.observation_space(BODY_SIZE)
        self.single_action_space = gymnasium.spaces.Box(-1, 1, (self.model.nu,))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.batch = Batch(self.model, num_envs)
        self._randoms = [np.random.default_rng() for _ in range(num_envs)]
        self._goals = np.zeros((num_envs, 2))
        self._lengths = np.zeros(num_envs, dtype=int)
        self._ended = np.zeros(num_envs, dtype=bool)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self._randoms = [seeding.np_random(seed + index)[0] for index in range(self.num_envs)]
        self._restart(np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs))))
        return self._observe(), {}

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        moving, before = ~self._ended, self.batch.qpos[:, :2].copy()
        self.batch.ctrl = actions
        self.batch.step(nstep=SUBSTEPS)
        self._lengths += 1
        reward, success = self.course.score(before, self.batch.qpos[:, :2], self._goals)
        self._restart(np.flatnonzero(self._ended))
        success, truncated = success & moving, self._lengths >= self.max_episode_steps
        terminated = success | (self.terminate_on_flip & _flipped(self.batch.qpos))
        self._ended = terminated | truncated
        return self._observe(), reward * moving, terminated, truncated, self.course.info(success)

    def _restart(self, instances: np.ndarray) -> None:
        if not len(instances):
            return
        self.batch.reset(instances, stage=mujoco.mjtStage.mjSTAGE_NONE.value)
        for index in instances:
            start = _draw_start(self.model, self.course, self._randoms[index])
            self.batch.qpos[index], self.batch.qvel[index], self._goals[index] = start
        self._lengths[instances], self._ended[instances] = 0, False

    def _observe(self) -> Any:
        return _observe(self.course, self.batch.qpos, self.batch.qvel, self._goals)
