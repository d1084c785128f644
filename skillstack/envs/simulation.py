"""A bundled MuJoCo body as an ordinary and as a batched environment, which agree step for step."""

from abc import ABC, abstractmethod
from importlib.resources import files
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from skillstack.core.errors import needs_extra
from skillstack.core.threads import simulation_threads

with needs_extra("This body"):
    import mujoco
    from mujoco.batch import Batch

FRAME_SIZE = 240


class State(NamedTuple):
    """Of one instance, or with a leading batch dimension."""

    qpos: np.ndarray
    qvel: np.ndarray
    goal: np.ndarray  # whatever the task drew for this episode
    seconds: Any = 0.0


def gymnasium_model(name: str) -> "mujoco.MjModel":
    """One of Gymnasium's bodies, with an integrator four times as fast as its RK4."""
    xml = files("gymnasium").joinpath(f"envs/mujoco/assets/{name}.xml").read_text()
    model = mujoco.MjModel.from_xml_string(xml)
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    model.vis.quality.offsamples = 0
    return model


class Rules(ABC):
    """A body and its task. Actions, from -1 to 1, are the model's controls."""

    model: "mujoco.MjModel"
    substeps: int

    @abstractmethod
    def draw_start(self, random: np.random.Generator) -> State: ...

    @abstractmethod
    def observe(self, state: State) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def judge(self, qpos_before: np.ndarray, state: State) -> tuple[Any, Any, Any]:
        """The reward, whether the episode terminates, and success, or None without a goal."""

    @abstractmethod
    def aim(self, camera: "mujoco.MjvCamera", state: State) -> None: ...

    @abstractmethod
    def marker(self, state: State) -> tuple[list[float], float, float] | None:
        """The centre, radius and half-height of a red cylinder that shows the goal, if any."""

    def spaces(self) -> tuple[gymnasium.spaces.Dict, gymnasium.spaces.Box]:
        example = self.observe(self.draw_start(np.random.default_rng(0)))
        groups = {key: gymnasium.spaces.Box(-np.inf, np.inf, x.shape) for key, x in example.items()}
        return gymnasium.spaces.Dict({**groups}), gymnasium.spaces.Box(-1, 1, (self.model.nu,))


class Simulation(gymnasium.Env):
    """It has `model`, `data`, `dt`, `set_state` and `_get_obs`, as Gymnasium's own bodies do."""

    def __init__(self, rules: Rules, render_mode: str | None):
        self.rules, self.model, self.render_mode = rules, rules.model, render_mode
        self.data, self.dt = mujoco.MjData(self.model), rules.substeps * self.model.opt.timestep
        self.observation_space, self.action_space = rules.spaces()
        self._renderer: Any = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        mujoco.mj_resetData(self.model, self.data)
        qpos, qvel, self.goal, _ = self.rules.draw_start(self.np_random)
        self.set_state(qpos, qvel)
        return self._get_obs(), {}

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        before, self.data.ctrl = self.data.qpos.copy(), action
        mujoco.mj_step(self.model, self.data, self.rules.substeps)
        reward, terminated, success = self.rules.judge(before, self._state)
        info = {} if success is None else {"success": bool(success)}
        return self._get_obs(), float(reward), bool(terminated), False, info

    def set_state(self, qpos: np.ndarray, qvel: np.ndarray) -> None:
        self.data.qpos, self.data.qvel = qpos, qvel
        mujoco.mj_kinematics(self.model, self.data)

    def _get_obs(self) -> dict[str, np.ndarray]:
        return self.rules.observe(self._state)

    @property
    def _state(self) -> State:
        return State(self.data.qpos, self.data.qvel, self.goal, self.data.time)

    def render(self) -> Any:
        if self._renderer is None:
            self._renderer = mujoco.Renderer(self.model, FRAME_SIZE, FRAME_SIZE)
        camera = mujoco.MjvCamera()
        self.rules.aim(camera, self._state)
        mujoco.mj_camlight(self.model, self.data)
        self._renderer.update_scene(self.data, camera)
        scene = self._renderer.scene
        # Without a graphics card, these two would take most of the time.
        scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        if marker := self.rules.marker(self._state):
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

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()


class BatchedSimulation(VectorEnv):
    """Many instances on MuJoCo's thread pool."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, rules: Rules, num_envs: int, max_episode_steps: int):
        self.rules, self.model = rules, rules.model
        self.num_envs, self.max_episode_steps = num_envs, max_episode_steps
        self.dt = rules.substeps * self.model.opt.timestep
        self.single_observation_space, self.single_action_space = rules.spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.batch = Batch(self.model, num_envs, simulation_threads())
        self._randoms = [np.random.default_rng() for _ in range(num_envs)]
        self._goals = np.stack([rules.draw_start(random).goal for random in self._randoms])
        self._lengths = np.zeros(num_envs, dtype=int)
        self._ended = np.zeros(num_envs, dtype=bool)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self._randoms = [seeding.np_random(seed + index)[0] for index in range(self.num_envs)]
        self._restart(np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs))))
        return self.observe(), {}

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        moving, before = ~self._ended, self.batch.qpos.copy()
        self.batch.ctrl = actions
        self.batch.step(nstep=self.rules.substeps)
        self._lengths += 1
        reward, terminated, success = self.rules.judge(before, self._state)
        self._restart(np.flatnonzero(self._ended))
        terminated, truncated = terminated & moving, self._lengths >= self.max_episode_steps
        self._ended = terminated | truncated
        info = {} if success is None else {"success": success & moving}
        return self.observe(), reward * moving, terminated, truncated, info

    def observe(self) -> dict[str, np.ndarray]:
        return self.rules.observe(self._state)

    def training_state(self) -> dict[str, Any]:
        state: dict[str, Any] = {name: torch.tensor(each) for name, each in self._arrays.items()}
        return state | {"randoms": [random.bit_generator.state for random in self._randoms]}

    def load_training_state(self, state: dict[str, Any]) -> bool:
        """False if another version of MuJoCo saved a state of another size."""
        if state["physics"].shape != self.batch.state.shape:
            return False
        for name, array in self._arrays.items():
            array[:] = state[name].numpy()
        for random, stored in zip(self._randoms, state["randoms"], strict=True):
            random.bit_generator.state = stored
        return True

    @property
    def _arrays(self) -> dict[str, np.ndarray]:
        return {
            "physics": self.batch.state,
            "goals": self._goals,
            "lengths": self._lengths,
            "ended": self._ended,
        }

    @property
    def _state(self) -> State:
        return State(self.batch.qpos, self.batch.qvel, self._goals, self.batch.time)

    def _restart(self, instances: np.ndarray) -> None:
        if not len(instances):
            return
        self.batch.reset(instances, stage=mujoco.mjtStage.mjSTAGE_NONE.value)
        for index in instances:
            start = self.rules.draw_start(self._randoms[index])
            self.batch.qpos[index], self.batch.qvel[index], self._goals[index], _ = start
        self._lengths[instances], self._ended[instances] = 0, False
