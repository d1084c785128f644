"""What the bundled bodies see and are paid for. Arrays may have a leading batch dimension."""

from dataclasses import dataclass

import numpy as np
from gymnasium import spaces

from skillstack.core.errors import SkillstackError, check_positive

GOAL_TOLERANCE = 0.5
NEAREST_GOAL = 1.0


@dataclass(frozen=True)
class GoalTask:
    """An open floor, with a goal if there is a `goal_radius`.

    The reward is the metres gained towards the goal, or along x without one. Coming within
    GOAL_TOLERANCE of the goal is a success and ends the episode.
    """

    goal_radius: float | None

    def __post_init__(self) -> None:
        if self.goal_radius is not None:
            check_positive(goal_radius=self.goal_radius)
            if self.goal_radius < NEAREST_GOAL:
                raise SkillstackError(f"goal_radius must be {NEAREST_GOAL} m or more.")

    def observation_space(self, body_size: int) -> spaces.Dict:
        example = self.observe(np.zeros(body_size), np.zeros(2), np.zeros(2))
        return spaces.Dict(
            {name: spaces.Box(-np.inf, np.inf, value.shape) for name, value in example.items()}
        )

    def draw_goal(self, start: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Uniform over the floor between NEAREST_GOAL and `goal_radius` from the start."""
        if self.goal_radius is None:
            return np.zeros(2)
        distance = np.sqrt(random.uniform(NEAREST_GOAL**2, self.goal_radius**2))
        angle = random.uniform(0, 2 * np.pi)
        return start + distance * np.array([np.cos(angle), np.sin(angle)])

    def observe(
        self, body: np.ndarray, position: np.ndarray, goal: np.ndarray
    ) -> dict[str, np.ndarray]:
        groups = {"body": body, "position": position}
        if self.goal_radius is not None:
            groups["goal"] = goal
        return {name: value.astype(np.float32) for name, value in groups.items()}

    def score(
        self, before: np.ndarray, after: np.ndarray, goal: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The reward for a move, and whether it reached the goal."""
        if self.goal_radius is None:
            return (after - before)[..., 0], np.zeros(after.shape[:-1], dtype=bool)
        distance = np.linalg.norm(after - goal, axis=-1)
        return np.linalg.norm(before - goal, axis=-1) - distance, distance <= GOAL_TOLERANCE

    def info(self, success: bool | np.ndarray) -> dict[str, bool | np.ndarray]:
        return {} if self.goal_radius is None else {"success": success}
