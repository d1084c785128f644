"""A point with inertia on a plane: the quickest place to try a stack."""

from typing import Any

import gymnasium
import numpy as np

from skillstack.envs.tasks.floor import GOAL_TOLERANCE, Floor

SECONDS_PER_STEP = 0.1
RESPONSE = 0.2  # the share of the gap between velocity and action that a step closes
PIXELS, VIEW, BLUR = 32, 6.0, 0.8  # a picture's side; metres from its middle to its edge; metres


class PointMass(gymnasium.Env):
    """The action is a velocity to approach, in m/s. `body` is the velocity."""

    metadata = {"render_modes": [], "goal_tolerance": GOAL_TOLERANCE}  # noqa: RUF012

    def __init__(self, goal_radius: float | None = None):
        self.floor = Floor(goal_radius)
        planes = [gymnasium.spaces.Box(-np.inf, np.inf, (2,)) for _ in range(3)]
        self.observation_space = gymnasium.spaces.Dict({**self.floor.observe(*planes)})
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.position, self.velocity = self.np_random.uniform(-0.1, 0.1, (2, 2))
        self.goal = self.floor.draw_goal(self.position, self.np_random)
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        before = self.position
        self.velocity = self.velocity + RESPONSE * (np.clip(action, -1, 1) - self.velocity)
        self.position = before + SECONDS_PER_STEP * self.velocity
        reward, success = self.floor.progress(before, self.position, self.goal)
        info = {} if success is None else {"success": bool(success)}
        return self._observe(), float(reward), bool(success), False, info

    def _observe(self) -> dict[str, np.ndarray]:
        groups = self.floor.observe(self.velocity, self.position, self.goal)
        return {name: values.astype(np.float32) for name, values in groups.items()}


class PointMassPixels(gymnasium.ObservationWrapper):
    """`image` shows the point from above, as a blur. `position` is there to measure by."""

    metadata = PointMass.metadata

    def __init__(self) -> None:
        super().__init__(PointMass())
        self.observation_space = gymnasium.spaces.Dict(
            image=gymnasium.spaces.Box(0, 255, (PIXELS, PIXELS, 1), np.uint8),
            position=gymnasium.spaces.Box(-np.inf, np.inf, (2,)),
        )

    def observation(self, observation: Any) -> dict[str, np.ndarray]:
        position = observation["position"]
        gaps = np.linspace(-VIEW, VIEW, PIXELS) - position[:, None]
        across, up = np.exp(-0.5 * np.square(gaps / BLUR))
        image = (255 * np.outer(up[::-1], across)).round().astype(np.uint8)
        return {"image": image[..., None], "position": position}
