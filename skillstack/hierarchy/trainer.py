"""Acting and learning, step by step."""

import torch

from skillstack.envs.environment import Environment
from skillstack.errors import located
from skillstack.hierarchy.control import Control
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.part import Metrics


class Trainer:
    """Trains `stack` in `environment`, whose episodes start from `seed`."""

    def __init__(self, stack: Hierarchy, environment: Environment, seed: int = 0):
        self.stack, self.environment = stack, environment
        self._control = Control(stack.levels.values(), environment.num_envs, training=True)
        self._observation = environment.reset(seed)
        self._returns, self._lengths, self._successes = torch.zeros(3, environment.num_envs)

    def run(self, steps: int) -> None:
        """Train for `steps` more environment steps, summed over the instances."""
        end = self.environment.steps + steps
        while self.environment.steps < end:
            self.step()

    def step(self) -> Metrics:
        """Step every instance once and learn. `episode/...` has a value for each one that ended."""
        step = self.environment.step(self._control.decide(self._observation))
        self._control.advance(step)
        self._observation = step.observation
        with located(f"At environment step {self.environment.steps}"):
            metrics = self.stack.learn(int(step.moved.sum()))

        self._returns += step.reward
        self._lengths += step.moved
        self._successes[step.success] = 1
        if (ended := step.ended).any():
            metrics["episode/return"] = self._returns[ended]
            metrics["episode/length"] = self._lengths[ended]
            if self.environment.reports_success:
                metrics["episode/success"] = self._successes[ended]
            self._returns[ended] = self._lengths[ended] = self._successes[ended] = 0
        return metrics
