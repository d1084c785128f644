"""A point that must go round a wall, in any unit of length."""

import gymnasium
import numpy as np

SPEED = 0.2


def is_free(x, y):
    return 0 < x < 6 and 0 < y < 4 and not (2.6 < x < 3.4 and y < 2.8)


class Corridor(gymnasium.Env):
    """It slides along walls. The straight way from the start to the goal is blocked."""

    def __init__(self, unit=1.0):
        self.unit, plane = unit, gymnasium.spaces.Box(-np.inf, np.inf, (2,))
        self.observation_space = gymnasium.spaces.Dict(body=plane, position=plane, goal=plane)
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.goal = self.np_random.uniform(-0.3, 0.3, (2, 2)) + np.array(
            [[2, 1], [5, 1]]
        )
        self.body = np.zeros(2)  # for stored skills of the point mass, which read it
        return self._observe(), {}

    def step(self, action):
        for move in SPEED * np.diag(action):
            self.position = self.position + move * is_free(*(self.position + move))
        success = bool(np.linalg.norm(self.position - self.goal) < 0.3)
        return self._observe(), float(success), success, False, {"success": success}

    def _observe(self):
        return {x: np.float32(self.unit * getattr(self, x)) for x in ("body", "position", "goal")}


gymnasium.register("Corridor-v0", Corridor, max_episode_steps=80)
CORRIDOR = f"{__name__}:Corridor-v0"
