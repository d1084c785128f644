"""Environments whose right answers are known."""

import secrets
import time
from functools import partial

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from skillstack import Environment
from skillstack.envs.builtin.point_mass import PointMass


class Clock(gymnasium.Env):
    """The observation is [instance, episode, t], and the reward is 1."""

    observation_space = Box(0, np.inf, (3,))
    action_space = Box(-1, 1, (1,))

    def __init__(self, instance=0, length=3, terminates=False, truncates=None, success_at=None):
        self.instance, self.length, self.success_at = instance, length, success_at
        self.endings = terminates, not terminates if truncates is None else truncates
        self.episode = -1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.episode, self.t = self.episode + 1, 0
        return self._observe(), {}

    def step(self, action):
        self.t += 1
        terminated, truncated = (each and self.t == self.length for each in self.endings)
        info = {} if self.success_at is None else {"success": self.t == self.success_at}
        return self._observe(), 1.0, terminated, truncated, info

    def _observe(self):
        return np.array([self.instance, self.episode, self.t], dtype=np.float32)


def clocks(*settings, mode=AutoresetMode.DISABLED, kind=Clock):
    """One Clock for each dictionary of settings."""
    makers = [partial(kind, **{"instance": index} | each) for index, each in enumerate(settings)]
    return Environment(SyncVectorEnv(makers, autoreset_mode=mode))


class Still(Clock):
    """A Clock with no face: time-outs cannot be foreseen."""

    def _observe(self):
        return np.zeros(3, dtype=np.float32)


class Faulty(PointMass):
    """Its `part` becomes NaN at its `at`-th step, over all episodes."""

    def __init__(self, part="observation", at=30):
        super().__init__()
        self.part, self.left = part, at

    def step(self, action):
        observation, reward, *rest = super().step(action)
        self.left -= 1
        if self.left == 0 and self.part == "observation":
            observation["position"][1] = np.nan
        return observation, np.nan if self.left == 0 and self.part == "reward" else reward, *rest


class Reordered(PointMass):
    """The point mass, with its keys the other way round and `body_size` entries of body."""

    def __init__(self, body_size=2):
        super().__init__()
        self.body_size = body_size
        sizes = [("position", 2), ("body", body_size)]
        self.observation_space = Dict([(key, Box(-np.inf, np.inf, (n,))) for key, n in sizes])
        print("Environments print things.")

    def reset(self, **options):
        observation, info = super().reset(**options)
        return self._reorder(observation), info

    def step(self, action):
        observation, *rest = super().step(action)
        return self._reorder(observation), *rest

    def _reorder(self, observation):
        body = np.resize(observation["body"], self.body_size)
        return {"position": observation["position"], "body": body}


class Mimic(gymnasium.Env):
    """Pays 1 for the action that the observation asks for, and less for others."""

    observation_space = Box(-1, 1, (1,))

    def __init__(self, discrete=False):
        self.action_space = Discrete(2, start=5) if discrete else Box(10, 30, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._ask(), {}

    def step(self, action):
        if isinstance(self.action_space, Discrete):
            reward = float(action == (6 if self.cue > 0 else 5))
        else:
            reward = 1 - abs(float(action[0]) - (20 + 8 * self.cue)) / 5
        return self._ask(), reward, False, False, {}

    def _ask(self):
        self.cue = self.np_random.choice([-1, 1]) * self.np_random.uniform(0.3, 1)
        return np.array([self.cue], dtype=np.float32)


class Dashboard(Mimic):
    """A Mimic whose cue is a Discrete's value, beside a scalar that says nothing."""

    observation_space = Dict(cue=Discrete(2, start=-3), noise=Box(0, 1e4, ()))

    def _ask(self):
        self.cue = self.np_random.choice([-1, 1])
        noise = np.asarray(self.np_random.uniform(0, 1e4), dtype=np.float32)
        return {"cue": -3 + int(self.cue > 0), "noise": noise}


class Recall(Mimic):
    """A Mimic that shows its cue at the first step, and pays for it at each of the later ones."""

    def reset(self, **options):
        self.asked = False
        return super().reset(**options)

    def step(self, action):
        first, self.asked = not self.asked, True
        observation, reward, *rest = super().step(action)
        return observation, 0.0 if first else reward, *rest

    def _ask(self):
        return np.zeros(1, dtype=np.float32) if self.asked else super()._ask()


class Target(gymnasium.Env):
    """Pays `bonus` less the action's distance from `target`. The observation is noise."""

    observation_space, action_space = Box(-1, 1, (2,)), Box(-1, 1, (1,))

    def __init__(self, target=0.0, bonus=0.0):
        self.target, self.bonus = target, bonus

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.uniform(-1, 1, 2).astype(np.float32), {}

    def step(self, action):
        return self.reset()[0], self.bonus - abs(float(action[0]) - self.target), False, False, {}


class Film(Clock):
    """A Clock whose `image` is filled with 10 * episode + t, and whose `body` says the same."""

    observation_space = Dict(image=Box(0, 255, (8, 8, 2), np.uint8), body=Clock.observation_space)

    def _observe(self):
        shade = np.full((8, 8, 2), (10 * self.episode + self.t) % 256, dtype=np.uint8)
        shade[..., 1] = self.instance
        return {"image": shade, "body": super()._observe()}


class Signal(Mimic):
    """A Mimic whose cue is the side of a picture that is lit, beside a vector that says nothing."""

    observation_space = Dict(view=Box(0, 255, (3, 12, 12), np.uint8), noise=Box(0, 1, (2,)))

    def _ask(self):
        self.cue = self.np_random.choice([-1, 1])
        view = self.np_random.integers(60, size=(3, 12, 12), dtype=np.uint8)
        view[..., slice(6) if self.cue < 0 else slice(6, 12)] += 150
        return {"view": view, "noise": self.np_random.random(2, dtype=np.float32)}


class Drifting(PointMass):
    """Its episodes do not follow from their seeds."""

    def reset(self, **options):
        return super().reset(seed=secrets.randbits(32))


class Switches(Mimic):
    """A Mimic with several choices, each of which pays if it is the one that the cue asks for."""

    def __init__(self, binary=False):
        choices = MultiDiscrete([[3], [2]], start=[[-1], [4]])
        self.action_space = MultiBinary(2) if binary else choices
        self.answers = ([0, 1], [1, 0]) if binary else ([[-1], [5]], [[1], [4]])

    def step(self, action):
        assert action in self.action_space
        reward = np.mean(action == self.answers[int(self.cue > 0)])
        return self._ask(), reward, False, False, {}


class Distant(Mimic):
    """A Mimic whose cue is added to 100,000."""

    def _ask(self):
        return super()._ask() + 1e5


class Hanging(PointMass):
    """Its second step never ends."""

    steps = 0

    def step(self, action):
        self.steps += 1
        if self.steps > 1:
            print("Hanging.", flush=True)
            time.sleep(1000)
        return super().step(action)


LIMITS = {Still: None, Dashboard: 10, Faulty: 50, Reordered: 50, Mimic: 10, Recall: 5, Target: 10}
LIMITS |= {Signal: 10, Drifting: 50, Switches: 10, Distant: 10, Hanging: 50}
for each, limit in LIMITS.items():
    if f"{each.__name__}-v0" not in gymnasium.registry:
        gymnasium.register(f"{each.__name__}-v0", each, max_episode_steps=limit)
