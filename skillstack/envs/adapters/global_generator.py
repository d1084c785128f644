"""Seeding an environment that draws from NumPy's global generator, as OGBench's mazes do."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium
import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator


class OwnGlobalGenerator(gymnasium.Wrapper):
    """While it resets or steps, the global generator is one that `reset`'s seed has made.

    It also seeds the action space, from which OGBench draws the pose of its goal.
    """

    def __init__(self, env: gymnasium.Env):
        super().__init__(env)
        self._bits = np.random.PCG64()

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        if seed is not None:
            own, of_actions = np.random.SeedSequence(seed).generate_state(2).tolist()
            self._bits = np.random.PCG64(own)
            self.unwrapped.action_space.seed(of_actions)
        with self._swapped():
            return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        with self._swapped():
            return self.env.step(action)

    @contextmanager
    def _swapped(self) -> Iterator[None]:
        shared = get_bit_generator()
        set_bit_generator(self._bits)
        try:
            yield
        finally:
            set_bit_generator(shared)
