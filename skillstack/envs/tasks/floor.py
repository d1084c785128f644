"""An open floor, with or without a goal. The Ant and the point mass share it."""

from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import numpy as np
from annotated_types import Ge

from skillstack.core.settings import Number, Settings

GOAL_TOLERANCE = 0.5
NEAREST_GOAL = 1.0
Array = TypeVar("Array", bound=Any)  # NumPy's or PyTorch's, perhaps with a batch dimension


@dataclass(frozen=True)
class Floor(Settings):
    """With a `goal_radius`, the reward is the progress |p - g| - |p' - g| in metres, and coming
    within GOAL_TOLERANCE of the goal g is a success. Without, it is the progress along x."""

    goal_radius: Annotated[Number, Ge(NEAREST_GOAL)] | None

    def draw_goal(self, start: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Uniform over the floor between NEAREST_GOAL and `goal_radius` from the start."""
        if self.goal_radius is None:
            return np.zeros(2)
        distance = np.sqrt(random.uniform(NEAREST_GOAL**2, self.goal_radius**2))
        angle = random.uniform(0, 2 * np.pi)
        return start + distance * np.array([np.cos(angle), np.sin(angle)])

    def observe(self, body: Array, position: Array, goal: Array) -> dict[str, Array]:
        groups = {"body": body, "position": position}
        return groups if self.goal_radius is None else groups | {"goal": goal}

    def progress(self, before: Array, after: Array, goal: Array) -> tuple[Array, Array | None]:
        """The reward for a move, and whether it has reached the goal, if there is one."""
        if self.goal_radius is None:
            return (after - before)[..., 0], None
        was, now = (((place - goal) ** 2).sum(-1) ** 0.5 for place in (before, after))
        return was - now, now <= GOAL_TOLERANCE
