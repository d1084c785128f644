"""Acting and learning, step by step."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from skillstack import ranks
from skillstack.envs.environment import Environment
from skillstack.envs.puppet import Puppet
from skillstack.errors import SkillstackError, located
from skillstack.hierarchy.control import Control
from skillstack.hierarchy.randomness import load_random_state, random_state
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.part import Metrics
from skillstack.memory import check_fits
from skillstack.resumable import load_training_state, training_state


class Trainer:
    """Trains `stack` in `environment`, whose episodes start from `seed`."""

    _observation: dict[str, Tensor]
    _resets: int  # the environment's count when this last reset it

    def __init__(self, stack: Hierarchy, environment: Environment, seed: int = 0):
        if environment.num_envs < (tasks := len(environment.spaces.tasks)):
            raise SkillstackError(f"{tasks} tasks need env.num_envs of {tasks} or more.")
        for name, level in stack.levels.items():
            if not level.frozen and level.replay.capacity < environment.num_envs:
                raise SkillstackError(
                    f"levels.{name}.replay_capacity ({level.replay.capacity}) is less than "
                    f"env.num_envs ({environment.num_envs}), so one step would not fit."
                )
        self.stack, self.environment, self._seed = stack, environment, seed
        self.replay_bytes = sum(level.replay_bytes() for level in stack.levels.values())
        check_fits("Replay", self.replay_bytes, stack.top.replay.storage_device)
        ranks.copy_first(stack)
        self._control = Control(stack.levels.values(), environment.num_envs, training=True)
        self._objectives = stack.objectives_in_training()
        for key, objective in self._objectives.items():
            with located(key):
                objective.prepare(lambda: self._puppet)
        self._reset()
        self._returns, self._lengths, self._successes = torch.zeros(3, environment.num_envs)

    def run(self, steps: int) -> None:
        """Train for `steps` more environment steps, summed over the instances."""
        end = self.environment.steps + steps
        while self.environment.steps < end:
            self.step()

    def step(self) -> Metrics:
        """Step every instance once and learn. `episode/...` has a value for each one that ended."""
        if self.environment.resets != self._resets:
            raise SkillstackError(
                "Something else has reset this Trainer's environment. Evaluate in a second one."
            )
        given = self.environment.step(self._control.decide(self._observation))
        step = self._control.advance(given)
        cut = step.ended & ~given.ended  # by an objective
        observation = self.environment.restart(cut) if cut.any() else step.observation
        self._observation = self._with_starts(observation)
        own = int(step.moved.sum()) * self.environment.action_repeat
        steps = sum(ranks.each(own))
        self.environment.steps += steps - own
        with located(f"At environment step {self.environment.steps}"):
            metrics = self.stack.learn(steps)

        self._returns += step.reward
        self._lengths += step.moved
        self._successes[step.success] = 1
        if (ended := step.ended).any():
            metrics["episode/return"] = self._returns[ended]
            metrics["episode/length"] = self._lengths[ended]
            if self.environment.reports_success:
                metrics["episode/success"] = self._successes[ended]
            for index, name in enumerate(self.environment.spaces.tasks):
                if (done := ended & (self.environment.task == index)).any():
                    metrics[f"episode/return/{name}"] = self._returns[done]
            self._returns[ended] = self._lengths[ended] = self._successes[ended] = 0
        return metrics

    def training_state(self) -> dict[str, Any]:
        """All that `load_training_state` needs beside the weights."""
        carries = dict(zip(self.stack.levels, self._control.carries, strict=True))
        return {
            "stack": training_state(self.stack),
            "environment": self.environment.training_state(),
            "observation": {name: values.clone() for name, values in self._observation.items()},
            "episodes": torch.stack([self._returns, self._lengths, self._successes]),
            "turn": self._control.turn,
            "carries": {name: carry.state() for name, carry in carries.items()},
            "random": random_state(),
        }

    def load_training_state(self, state: dict[str, Any]) -> bool:
        """True if it will go on exactly as it would have, and False if episodes start anew."""
        load_training_state(self.stack, state["stack"])
        if ranks.count() > 1:  # only the first one's episodes were saved
            return False
        if not self.environment.load_training_state(state["environment"]):
            self._reset()
            return False
        self._observation, self._control.turn = state["observation"], state["turn"]
        self._returns, self._lengths, self._successes = state["episodes"]
        for name, carry in zip(self.stack.levels, self._control.carries, strict=True):
            carry.load_state(state["carries"][name])
        load_random_state(state["random"])
        return True

    def _reset(self) -> None:
        self._observation = self._with_starts(self.environment.reset(self._seed))
        self._resets = self.environment.resets

    def _with_starts(self, observation: dict[str, Tensor]) -> dict[str, Tensor]:
        """Let objectives choose the states in which new episodes start."""
        fresh = self.environment.fresh.nonzero()[:, 0]
        for objective in self._objectives.values():
            if len(fresh) and (starts := objective.starts(len(fresh))):
                chosen, qpos, qvel = starts
                ids, fresh = fresh[chosen], fresh[~chosen]
                self._puppet.pose(ids.numpy(), qpos[chosen].numpy(), qvel[chosen].numpy())
                observation = self._puppet.observe()
        return observation

    @cached_property
    def _puppet(self) -> Puppet:
        return Puppet(self.environment)
