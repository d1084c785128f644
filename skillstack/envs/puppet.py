"""Putting the instances of a MuJoCo environment into given states."""

import math
from typing import Any, cast

import numpy as np
import torch
from gymnasium.vector import SyncVectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.envs.environment import Environment
from skillstack.motion.joints import horizontal_entries

_NEEDED = ("model", "data", "dt", "set_state", "_get_obs")
PROBED_STATES, MIN_PROBED_STEPS = 256, 8


class Puppet:
    """For the bundled bodies, and any environment with the attributes of Gymnasium's own.

    Observations come from the environment's own code, so a clip's are the agent's by construction.
    """

    def __init__(self, environment: Environment):
        self._environment = environment
        self._vector = vector = cast(Any, environment.vector.unwrapped)
        self._batched = hasattr(vector, "batch") and hasattr(vector, "rules")
        if not self._batched and not isinstance(vector, SyncVectorEnv):
            raise SkillstackError(
                "Motions need a bundled body or a SyncVectorEnv of MuJoCo bodies."
            )
        first = self._vector if self._batched else self._vector.envs[0].unwrapped
        if not self._batched and (missing := [n for n in _NEEDED if not hasattr(first, n)]):
            raise SkillstackError(
                f"Motions need a MuJoCo environment like Gymnasium's own, and "
                f"{type(first).__name__} has no {', '.join(missing)}."
            )
        self.model, self.dt = first.model, float(first.dt) * environment.action_repeat
        self.num_envs, self._horizontal = environment.num_envs, horizontal_entries(self.model)

    def state(self) -> tuple[np.ndarray, np.ndarray]:
        """qpos and qvel, with a row for each instance."""
        if self._batched:
            return self._vector.batch.qpos.copy(), self._vector.batch.qvel.copy()
        data = [env.unwrapped.data for env in self._vector.envs]
        return np.stack([each.qpos for each in data]), np.stack([each.qvel for each in data])

    def set_state(self, instances: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> None:
        if self._batched:
            self._vector.batch.qpos[instances], self._vector.batch.qvel[instances] = qpos, qvel
            return
        for index, *state in zip(instances, qpos, qvel, strict=True):
            self._vector.envs[index].unwrapped.set_state(*state)

    def pose(self, instances: np.ndarray, qpos: np.ndarray, qvel: np.ndarray) -> None:
        """As `set_state`, but each instance stays where it is on the floor."""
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
        """Of every instance, as it stands."""
        spaces, task = self._environment.spaces, self._environment.task
        if self._batched:
            return spaces.to_groups(self._vector.observe(), task)
        space = self._vector.envs[0].unwrapped.observation_space
        each = [env.unwrapped._get_obs() for env in self._vector.envs]
        batch: Any = create_empty_array(space, self.num_envs)
        return spaces.to_groups(concatenate(space, each, batch), task)
