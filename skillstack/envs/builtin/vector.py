"""Many copies of a task, as Gymnasium vector environments."""

from typing import Any

import numpy as np
import torch
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from torch import Tensor

from skillstack.envs.adapters.root_position import has_free_trunk, is_flipped
from skillstack.envs.builtin.step import TaskStep
from skillstack.envs.tasks.task import SceneTask
from skillstack.sim.backends.simulator import Simulator
from skillstack.sim.backends.threads import ThreadedSimulator

POOLED_STARTS = 4096


class _Vector(VectorEnv):
    _stepped: Any  # qpos after the last step, before any reset

    def __init__(self, task: SceneTask, simulator: Simulator, max_episode_steps: int):
        self.task, self.simulator, self._step = task, simulator, TaskStep(task, simulator)
        self.model, self.dt = task.scene.model, task.scene.dt
        self.num_envs, self.max_episode_steps = len(simulator.state.qpos), max_episode_steps
        self.metadata = self.metadata | self._step.metadata
        self.single_observation_space, self.single_action_space = self._step.spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def flipped(self) -> Any:
        return is_flipped(self.model, self._stepped) if has_free_trunk(self.model) else None

    def _info(self, terms: Any, success: Any) -> dict[str, Any]:
        info = {"reward_terms": dict(zip(self._step.term_names, terms.T, strict=True))}
        return info if success is None else info | {"success": success}


class NumPyVectorEnv(_Vector):
    """On the CPU's threads. It agrees step for step with a `SyncVectorEnv` of `SingleEnv`s."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    simulator: ThreadedSimulator

    def __init__(self, task: SceneTask, num_envs: int, max_episode_steps: int):
        super().__init__(task, ThreadedSimulator(task.scene, num_envs), max_episode_steps)
        self._stepped = self.simulator.state.qpos  # a reset takes a step of its own
        self._randoms = [np.random.default_rng() for _ in range(num_envs)]
        self._starts = self._step.draw(self._randoms)
        self._lengths = np.zeros(num_envs, dtype=int)
        self._ended = np.zeros(num_envs, dtype=bool)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self._randoms = [seeding.np_random(seed + index)[0] for index in range(self.num_envs)]
        self._restart(np.array((options or {}).get("reset_mask", np.ones(self.num_envs)), bool))
        return self.observe(), {}

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        moving, result = ~self._ended, self._step(torch.tensor(np.asarray(actions)))
        self._lengths += 1
        self._restart(~moving, follows=True)
        terminated = result.terminated.numpy() & moving
        truncated = self._lengths >= self.max_episode_steps
        self._ended = terminated | truncated
        success = None if result.success is None else result.success.numpy() & moving
        info = self._info(result.terms.numpy() * moving[:, None], success)
        return self.observe(), result.reward.numpy() * moving, terminated, truncated, info

    def observe(self) -> dict[str, np.ndarray]:
        return {name: values.numpy() for name, values in self._step.observe().items()}

    def get_state(self) -> tuple[np.ndarray, np.ndarray]:
        return self.simulator.batch.qpos.copy(), self.simulator.batch.qvel.copy()

    def set_state(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> None:
        self.simulator.batch.qpos[envs], self.simulator.batch.qvel[envs] = qpos, qvel

    def training_state(self) -> dict[str, Any]:
        state: dict[str, Any] = {name: torch.tensor(each) for name, each in self._arrays.items()}
        state["draws"] = torch.cat([self._starts.qpos[:, :0], *self._step.draws.values()], dim=1)
        return state | {"randoms": [random.bit_generator.state for random in self._randoms]}

    def load_training_state(self, state: dict[str, Any]) -> bool:
        """False if another version of MuJoCo saved a state of another size."""
        if state["physics"].shape != self._arrays["physics"].shape:
            return False
        # From the end, since formats 1 and 2 began with a goal even where there was none.
        sizes = [each.shape[1] for each in self._step.draws.values()]
        _, *draws = state["draws"].split([state["draws"].shape[1] - sum(sizes), *sizes], dim=1)
        self._step.restore(dict(zip(self._step.draws, draws, strict=True)))
        for name, array in self._arrays.items():
            array[:] = state[name].numpy()
        for random, stored in zip(self._randoms, state["randoms"], strict=True):
            random.bit_generator.state = stored
        return True

    @property
    def _arrays(self) -> dict[str, np.ndarray]:
        sensors = {"sensors": self.simulator.sensors} if self.model.nsensor else {}
        own = {"lengths": self._lengths, "ended": self._ended}
        return sensors | {"physics": self.simulator.batch.state} | own

    def _restart(self, where: np.ndarray, follows: bool = False) -> None:
        if len(envs := np.flatnonzero(where)):
            starts = self._step.draw([self._randoms[x] for x in envs], envs if follows else None)
            self._starts.put(torch.from_numpy(envs), starts)
            self._step.start(torch.from_numpy(where), self._starts)
            self._lengths[where], self._ended[where] = 0, False


class TensorVectorEnv(_Vector):
    """In tensors on the simulator's device, with no read back from it.

    It resets in the same step. Later episodes start from a pool of starts that `reset` draws.
    """

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "success_is_terminal": True}  # noqa: RUF012

    def __init__(self, task: SceneTask, simulator: Simulator, max_episode_steps: int):
        super().__init__(task, simulator, max_episode_steps)
        self.device, self._random = simulator.device, torch.Generator(simulator.device)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._random.manual_seed(int(self.np_random.integers(2**63)))
        self._pool = self._step.draw([self.np_random] * max(POOLED_STARTS, self.num_envs))
        self._lengths = torch.zeros(self.num_envs, dtype=torch.long, device=self.device)
        first = torch.arange(self.num_envs, device=self.device)
        self._step.start(self._lengths == 0, self._pool.take(first))
        return self._step.observe(), {}

    def step(self, actions: Tensor) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        reward, terms, terminated, success = self._step(actions)
        truncated = self._lengths + 1 >= self.max_episode_steps
        info = self._info(terms, success) | {"final_obs": self._step.observe()}

        ended, self._stepped = terminated | truncated, self.simulator.state.qpos.clone()
        drawn = torch.randint_like(self._lengths, len(self._pool.qpos), generator=self._random)
        self._step.start(ended, self._pool.take(drawn))
        self._lengths = (self._lengths + 1).masked_fill(ended, 0)
        return self._step.observe(), reward, terminated, truncated, info

    def check_simulation(self) -> None:
        self.simulator.check()
