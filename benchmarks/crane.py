"""A gantry crane, in the units of its sensors and with one-sided motor commands."""

from typing import Any

import gymnasium
import numpy as np

SECONDS_PER_STEP = 0.05


class Crane(gymnasium.Env):
    """Observation: oil pressure (Pa), x (mm), x speed (m/s), y (mm), y speed (km/h), warmth (K).

    Action: a valve from 0 to 10 that holds x still at 4, and a current from -3 to 1 that holds y
    still at 0. Both motors push partly along the other's axis.
    """

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (6,))
    action_space = gymnasium.spaces.Box(np.float32([0, -3]), np.float32([10, 1]))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.metres, self.speed = self.np_random.uniform(19, 21, 2), np.zeros(2)
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        valve, current = (action[0] - 4) / 5, action[1] / 2
        push = np.array([valve + 0.2 * current, current - 0.2 * valve])
        self.speed += SECONDS_PER_STEP * 3 * (push - self.speed)
        self.metres += SECONDS_PER_STEP * self.speed
        return self._observe(), 0.0, False, False, {}

    def _observe(self) -> np.ndarray:
        (x, y), (x_speed, y_speed) = 1000 * self.metres, self.speed
        pressure, warmth = self.np_random.normal([2e7, 300], [1e5, 1e-3])
        return np.array([pressure, x, x_speed, y, 3.6 * y_speed, warmth], dtype=np.float32)


gymnasium.register("Crane-v0", Crane, max_episode_steps=100)
