"""What makes an environment of a robot. A task is written once, for every back end."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from torch import Tensor

from skillstack.envs.tasks.floor import GOAL_TOLERANCE
from skillstack.sim.robot import Robot
from skillstack.sim.simulator import State


class Start(NamedTuple):
    """How an episode begins."""

    qpos: np.ndarray
    qvel: np.ndarray
    goal: np.ndarray  # whatever else the task draws for the episode


class Result(NamedTuple):
    reward: Tensor
    terminated: Tensor
    success: Tensor | None  # None if the task has no goal


class RobotTask(ABC):
    """`observe` and `result` are pure functions of tensors, for one robot or for a batch."""

    robot: Robot
    time_limit: int | None = None  # in steps, where it is not registered with the environment
    tolerance = GOAL_TOLERANCE  # the distance from a goal, if there is one, that is a success

    @abstractmethod
    def draw_start(self, random: np.random.Generator) -> Start: ...

    @abstractmethod
    def observe(self, state: State, goal: Tensor) -> dict[str, Tensor]: ...

    @abstractmethod
    def result(self, before: State, state: State, goal: Tensor) -> Result:
        """Of the step that has led from `before` to `state`."""

    def controls(self, state: State, goal: Tensor, actions: Tensor) -> Tensor:
        """MuJoCo's controls for the next step."""
        return actions

    def variation(self, goal: np.ndarray) -> dict[str, np.ndarray]:
        """Fields of MuJoCo's model that differ in this episode."""
        return {}

    def push(self, state: State, goal: Tensor) -> Tensor | None:
        """What to add to the root's horizontal velocity before the next step, if anything."""
        return None

    @abstractmethod
    def aim(self, camera: Any, state: State) -> None:
        """Point MuJoCo's camera at one robot."""

    @abstractmethod
    def marker(self, state: State, goal: Tensor) -> tuple[list[float], float, float] | None:
        """The centre, radius and half-height of a red cylinder that shows the goal, if any."""

    def ghost(self, state: State, goal: Tensor) -> np.ndarray | None:
        """The qpos of a second, green robot to draw, if any."""
        return None

    @property
    def metadata(self) -> dict[str, Any]:
        """For its environments' own."""
        return {
            "render_fps": round(1 / self.robot.dt),
            "max_episode_steps": self.time_limit,
            "goal_tolerance": self.tolerance,
        }

    def observation(self, state: State, goal: Tensor) -> dict[str, Tensor]:
        """`observe`, as copies in single precision."""
        groups = self.observe(state, goal)
        return {name: values.to(torch.float32, copy=True) for name, values in groups.items()}

    def spaces(self) -> tuple[gymnasium.spaces.Dict, gymnasium.spaces.Box]:
        qpos, qvel, goal = map(torch.tensor, self.draw_start(np.random.default_rng(0)))
        sizes = (), self.robot.model.nu, self.robot.model.nsensordata
        example = self.observe(State(qpos, qvel, *map(qpos.new_zeros, sizes)), goal)
        groups = {
            name: gymnasium.spaces.Box(-np.inf, np.inf, tuple(x.shape))
            for name, x in example.items()
        }
        actions = gymnasium.spaces.Box(-1, 1, (self.robot.model.nu,))
        return gymnasium.spaces.Dict({**groups}), actions
