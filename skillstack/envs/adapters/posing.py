"""Putting the robots of a MuJoCo environment into given states, for motion clips and pictures."""

import math
from collections.abc import Sequence
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np
import torch
from gymnasium.vector import SyncVectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.envs.adapters.environment import Environment
from skillstack.motion.joints import horizontal_entries

_OF_A_MUJOCO_ENV = ("model", "data", "dt")
PROBED_STATES, MIN_PROBED_STEPS = 256, 8


@runtime_checkable
class Posable(Protocol):
    """A vector environment whose physical state can be read and set."""

    model: Any
    dt: float
    metadata: dict[str, Any]

    def get_state(self) -> tuple[np.ndarray, np.ndarray]:
        """qpos and qvel of every environment."""

    def set_state(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> None: ...

    def observe(self) -> Any:
        """The batch's observation, as it stands."""


class _MujocoEnvs:
    """`Posable` for single environments with the attributes of Gymnasium's own MuJoCo ones."""

    def __init__(self, vector: SyncVectorEnv, needed: Sequence[str]):
        self._envs = [cast(Any, env.unwrapped) for env in vector.envs]
        first = self._envs[0]
        if missing := [name for name in needed if not hasattr(first, name)]:
            raise SkillstackError(
                f"Motions need a MuJoCo environment like Gymnasium's own, and "
                f"{type(first).__name__} has no {', '.join(missing)}."
            )
        self.model, self.dt, self.metadata = first.model, float(first.dt), first.metadata

    def get_state(self) -> tuple[np.ndarray, np.ndarray]:
        data = [env.data for env in self._envs]
        return np.stack([each.qpos for each in data]), np.stack([each.qvel for each in data])

    def set_state(self, envs: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> None:
        for index, *state in zip(envs, qpos, qvel, strict=True):
            self._envs[index].set_state(*state)

    def observe(self) -> Any:
        space = self._envs[0].observation_space
        batch: Any = create_empty_array(space, len(self._envs))
        return concatenate(space, [env._get_obs() for env in self._envs], batch)


def robots_of(environment: Environment, only_to_look: bool = False) -> Posable:
    """With `only_to_look`, `set_state` and `observe` may not work."""
    vector = getattr(environment.vector, "unwrapped", None)
    needed = _OF_A_MUJOCO_ENV + (() if only_to_look else ("set_state", "_get_obs"))
    robots = _MujocoEnvs(vector, needed) if isinstance(vector, SyncVectorEnv) else vector
    if not isinstance(robots, Posable):
        raise SkillstackError(
            "Motions need a bundled body with backend=cpu, or single MuJoCo environments."
        )
    return robots


class Poser:
    """Observations come from the environment's own code, so a clip's are like the agent's."""

    def __init__(self, environment: Environment):
        robots = robots_of(environment)
        self._environment, self._robots = environment, robots
        self.state, self.set_state = robots.get_state, robots.set_state
        self.model, self.dt = robots.model, robots.dt * environment.action_repeat
        self.humanoid = robots.metadata.get("humanoid", lambda: None)()
        self.num_envs, self._horizontal = environment.num_envs, horizontal_entries(self.model)

    def pose(self, instances: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> None:
        """As `set_state`, but each environment stays where it is on the floor."""
        qpos = qpos.copy()
        qpos[:, self._horizontal] = self.state()[0][instances][:, self._horizontal]
        self.set_state(instances, qpos, qvel)

    def observations(self, qpos: np.ndarray, qvel: np.ndarray) -> dict[str, Tensor]:
        """The groups of any number of states. The environment needs a reset afterwards."""
        given = self._environment.reset(0)
        if not all(torch.equal(given[name], values) for name, values in self.observe().items()):
            raise SkillstackError(
                "The environment's observations are not those of its _get_obs(), so a clip's "
                "would not be comparable with them. Is there a wrapper that changes them?"
            )
        parts = []
        for frames in self._batches(len(qpos)):
            self.set_state(np.arange(len(frames)), qpos[frames], qvel[frames])
            parts.append({name: values[: len(frames)] for name, values in self.observe().items()})
        return {name: torch.cat([part[name] for part in parts]) for name in given}

    def falls(self, qpos: np.ndarray) -> np.ndarray:
        """Whether an episode that starts at rest in each pose terminates in its first step."""
        environment, ended = self._environment, []
        steps_before, still = environment.steps, np.zeros((self.num_envs, self.model.nv))
        actions = environment.spaces.action.project(
            torch.zeros(self.num_envs, environment.spaces.action.size)
        )
        for frames in self._batches(len(qpos)):
            environment.reset(0)
            self.pose(np.arange(len(frames)), qpos[frames], still[: len(frames)])
            ended.append(environment.step(actions).terminated[: len(frames)])
        environment.steps = steps_before
        return torch.cat(ended).numpy()

    def _batches(self, count: int) -> list[np.ndarray]:
        return np.array_split(np.arange(count), math.ceil(count / self.num_envs))

    def determined_by_pose(self) -> dict[str, Tensor]:
        """For each group, which dimensions follow from qpos and qvel alone.

        Contact and actuator forces do not, nor does a goal. It acts at random, poses a fresh
        episode in each state that it has reached, and compares. A dimension that never varies
        proves nothing, and does not count. The environment needs a reset afterwards.
        """
        environment, random = self._environment, torch.Generator().manual_seed(0)
        steps_before, action = environment.steps, environment.spaces.action
        environment.reset(1)
        states, seen = [], []
        for _ in range(max(PROBED_STATES // self.num_envs, MIN_PROBED_STEPS)):
            noise = torch.rand(self.num_envs, action.size, generator=random)
            environment.step(action.project(2 * noise - 1))
            states.append(self.state())
            seen.append(self.observe())
        environment.steps = steps_before
        posed = self.observations(*map(np.concatenate, zip(*states, strict=True)))
        determined = {}
        for name, values in posed.items():
            real = torch.cat([each[name] for each in seen]).float()
            spread = real.amax(0) - real.amin(0)
            determined[name] = ((real - values).abs().amax(0) <= 1e-4 * spread) & (spread > 0)
        return determined

    def observe(self) -> dict[str, Tensor]:
        """Of every environment, as it stands."""
        return self._environment.spaces.to_groups(self._robots.observe(), self._environment.task)
