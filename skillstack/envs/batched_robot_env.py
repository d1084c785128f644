"""Many copies of a robot and its task, as Gymnasium vector environments."""

from typing import Any

import numpy as np
import torch
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from torch import Tensor

from skillstack.envs.root_position import has_free_trunk, is_flipped
from skillstack.envs.tasks.task import RobotTask
from skillstack.sim.cpu import CpuSimulator
from skillstack.sim.simulator import Simulator

POOLED_STARTS = 4096


class _Batch(VectorEnv):
    _stepped: Any  # qpos after the last step, before any reset

    def __init__(self, task: RobotTask, num_envs: int, max_episode_steps: int):
        self.task, self.model, self.dt = task, task.robot.model, task.robot.dt
        self.num_envs, self.max_episode_steps = num_envs, max_episode_steps
        self.metadata = self.metadata | task.metadata
        self.single_observation_space, self.single_action_space = task.spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def flipped(self) -> Any:
        return is_flipped(self.model, self._stepped) if has_free_trunk(self.model) else None


class BatchedRobotEnv(_Batch):
    """On the CPU and in NumPy. It agrees step for step with a `SyncVectorEnv` of `RobotEnv`s."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, task: RobotTask, num_envs: int, max_episode_steps: int):
        super().__init__(task, num_envs, max_episode_steps)
        self.simulator = CpuSimulator(task.robot, num_envs)
        self._stepped = self.simulator.state.qpos  # a reset takes a step of its own
        self._randoms = [np.random.default_rng() for _ in range(num_envs)]
        starts = zip(*map(task.draw_start, self._randoms), strict=True)
        self._qpos, self._qvel, self._goals = (np.stack(each) for each in starts)
        self._lengths = np.zeros(num_envs, dtype=int)
        self._ended = np.zeros(num_envs, dtype=bool)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self._randoms = [seeding.np_random(seed + index)[0] for index in range(self.num_envs)]
        self._restart(np.array((options or {}).get("reset_mask", np.ones(self.num_envs)), bool))
        return self.observe(), {}

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        moving, state = ~self._ended, self.simulator.state
        before, goals = state.copy(), torch.from_numpy(self._goals)
        if (push := self.task.push(state, goals)) is not None:
            state.qvel[:, :2] += push
        self.simulator.step(self.task.controls(state, goals, torch.tensor(np.asarray(actions))))
        self._lengths += 1
        result = self.task.result(before, state, goals)
        self._restart(~moving)
        terminated = result.terminated.numpy() & moving
        truncated = self._lengths >= self.max_episode_steps
        self._ended = terminated | truncated
        info = {} if result.success is None else {"success": result.success.numpy() & moving}
        return self.observe(), result.reward.numpy() * moving, terminated, truncated, info

    def observe(self) -> dict[str, np.ndarray]:
        groups = self.task.observation(self.simulator.state, torch.from_numpy(self._goals))
        return {name: values.numpy() for name, values in groups.items()}

    def get_state(self) -> tuple[np.ndarray, np.ndarray]:
        return self.simulator.batch.qpos.copy(), self.simulator.batch.qvel.copy()

    def set_state(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> None:
        self.simulator.batch.qpos[envs], self.simulator.batch.qvel[envs] = qpos, qvel

    def training_state(self) -> dict[str, Any]:
        state: dict[str, Any] = {name: torch.tensor(each) for name, each in self._arrays.items()}
        return state | {"randoms": [random.bit_generator.state for random in self._randoms]}

    def load_training_state(self, state: dict[str, Any]) -> bool:
        """False if another version of MuJoCo saved a state of another size."""
        if state["physics"].shape != self._arrays["physics"].shape:
            return False
        for env, goal in enumerate(state["goals"].numpy()):
            self.simulator.vary(env, self.task.variation(goal))
        for name, array in self._arrays.items():
            array[:] = state[name].numpy()
        for random, stored in zip(self._randoms, state["randoms"], strict=True):
            random.bit_generator.state = stored
        return True

    @property
    def _arrays(self) -> dict[str, np.ndarray]:
        sensors = {"sensors": self.simulator.sensors} if self.model.nsensor else {}
        return sensors | {
            "physics": self.simulator.batch.state,
            "goals": self._goals,
            "lengths": self._lengths,
            "ended": self._ended,
        }

    def _restart(self, where: np.ndarray) -> None:
        if not where.any():
            return
        for env in np.flatnonzero(where):
            start = self.task.draw_start(self._randoms[env])
            self._qpos[env], self._qvel[env], self._goals[env] = start
            self.simulator.vary(int(env), self.task.variation(start.goal))
        self.simulator.reset(*map(torch.from_numpy, [where, self._qpos, self._qvel]))
        self._lengths[where], self._ended[where] = 0, False


class TensorRobotEnv(_Batch):
    """In tensors on the simulator's device, with no read back from it.

    It resets in the same step. Later episodes start from a pool of starts that `reset` draws.
    """

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "success_is_terminal": True}  # noqa: RUF012

    def __init__(self, task: RobotTask, simulator: Simulator, max_episode_steps: int):
        super().__init__(task, len(simulator.state.qpos), max_episode_steps)
        self.simulator, self.device = simulator, simulator.device
        self._random = torch.Generator(self.device)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._random.manual_seed(int(self.np_random.integers(2**63)))
        starts = [
            self.task.draw_start(self.np_random) for _ in range(max(POOLED_STARTS, self.num_envs))
        ]
        like = self.simulator.state.qpos
        self._pool = [torch.tensor(np.stack(each)).to(like) for each in zip(*starts, strict=True)]
        qpos, qvel, self._goals = (each[: self.num_envs] for each in self._pool)
        self._lengths = torch.zeros(self.num_envs, dtype=torch.long, device=self.device)
        self.simulator.reset(self._lengths == 0, qpos, qvel)
        return self._observe(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        before = self.simulator.state.copy()
        self.simulator.step(self.task.controls(before, self._goals, actions))
        reward, terminated, success = self.task.result(before, self.simulator.state, self._goals)
        truncated = self._lengths + 1 >= self.max_episode_steps
        info = {"final_obs": self._observe()} | ({} if success is None else {"success": success})

        ended, self._stepped = terminated | truncated, self.simulator.state.qpos.clone()
        drawn = torch.randint_like(self._lengths, len(self._pool[0]), generator=self._random)
        qpos, qvel, goals = (each[drawn] for each in self._pool)
        self.simulator.reset(ended, qpos, qvel)
        self._goals = torch.where(ended[:, None], goals, self._goals)
        self._lengths = (self._lengths + 1).masked_fill(ended, 0)
        return self._observe(), reward, terminated, truncated, info

    def check_simulation(self) -> None:
        self.simulator.check()

    def _observe(self) -> dict[str, Tensor]:
        return self.task.observation(self.simulator.state, self._goals)
