"""A cart that must pull up before a wall, on a floor whose grip it cannot see."""

import gymnasium
import numpy as np

STEP, WALL, CRASH = 0.2, 0.5, 5.0  # seconds; metres past the stopping place; the cost of hitting it


class Braking(gymnasium.Env):
    """The observation is the way left and the speed, and the reward is the way gained plus the
    seconds spent at the stopping place."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (2,))
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def __init__(self, grip: float = 1.0):
        self.grip = grip

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left, self.speed = self.np_random.uniform(3, 6), 0.0
        return self._observe(), {}

    def step(self, action):
        self.speed += STEP * 2 * max(float(action[0]), -self.grip)
        before, self.left = self.left, self.left - STEP * self.speed
        crashed = self.left < -WALL
        reward = abs(before) - abs(self.left) + (abs(self.left) < WALL) * STEP - CRASH * crashed
        return self._observe(), reward, crashed, False, {}

    def _observe(self):
        return np.array([self.left, self.speed], dtype=np.float32)


gymnasium.register("Braking-v0", Braking, max_episode_steps=60)
