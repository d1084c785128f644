"""What makes an environment of a scene. A task is written once, for every back end."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from torch import Tensor

from skillstack.envs.tasks.floor import GOAL_TOLERANCE
from skillstack.envs.tasks.randomization import Randomization
from skillstack.sim.scene import Scene, State

# What a task has drawn for each episode beside its first state, such as a `goal`: [batch, size].
Draws: TypeAlias = Mapping[str, Tensor]


class Start(NamedTuple):
    """How one episode begins."""

    qpos: np.ndarray
    qvel: np.ndarray
    draws: dict[str, np.ndarray]


class Outcome(NamedTuple):
    """Of a step."""

    terms: dict[str, Tensor]  # of the reward, before their weights. Each is logged by its name.
    terminated: Tensor
    success: Tensor | None = None  # None if the task has no goal


class Marker(NamedTuple):
    """A red cylinder that shows the goal in a picture."""

    centre: list[float]
    radius: float
    half_height: float


class SceneTask(ABC):
    """`observe` and `outcome` are pure functions of tensors, with any leading dimensions.

    A term's weight is 1 unless `weights` lists it.
    """

    scene: Scene
    weights: Mapping[str, float] = {}
    randomization: Randomization | None = None  # if so, `draws` has its "randomization"
    time_limit: int | None = None  # in steps, where it is not registered with the environment
    action_size: int | None = None  # where an action is not the model's controls
    tolerance = GOAL_TOLERANCE  # the distance from a goal, if there is one, that is a success

    @abstractmethod
    def draw_start(self, random: np.random.Generator) -> Start: ...

    def draw_next(self, random: np.random.Generator, last: State, draws: Draws) -> Start:
        """After an episode of one copy that has ended in `last`: the place for a curriculum."""
        return self.draw_start(random)

    def reward(self, terms: Tensor) -> Tensor:
        """From the terms with their weights, [..., terms]."""
        return terms.sum(-1)

    @abstractmethod
    def observe(self, state: State, draws: Draws) -> dict[str, Tensor]: ...

    @abstractmethod
    def outcome(self, before: State, state: State, draws: Draws) -> Outcome:
        """Of the step that has led from `before` to `state`."""

    def controls(self, state: State, draws: Draws, actions: Tensor) -> Tensor:
        """MuJoCo's controls for the next step."""
        return actions

    @property
    def metadata(self) -> dict[str, Any]:
        """For its environments' own."""
        return {}

    # The rest is for pictures, and is given one copy's state.

    @abstractmethod
    def aim(self, camera: Any, state: State) -> None:
        """Point MuJoCo's camera."""

    def marker(self, state: State, draws: Draws) -> Marker | None:
        return None

    def pose_of(self, groups: Mapping[str, np.ndarray], qpos: np.ndarray) -> np.ndarray | None:
        """`qpos`, changed to be that of an observation, as from a world model. None if it
        cannot."""
        return None

    def ghost(self, state: State, draws: Draws) -> np.ndarray | None:
        """The qpos of a second, green robot to draw, if any."""
        return None
