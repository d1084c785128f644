"""Transitions from a stack that acts in an environment."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from torch import Tensor

from skillstack.core import distributed
from skillstack.core.errors import SkillstackError, located
from skillstack.core.groups import Groups
from skillstack.core.randomness import derive_seed
from skillstack.envs.adapters.environment import Environment
from skillstack.envs.adapters.posing import Poser
from skillstack.hierarchy.control import Control
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.motion_task import MotionTask
from skillstack.levels.part import Metrics
from skillstack.training.episode_statistics import EpisodeStatistics


class Rollouts:
    """A `Source` whose episodes start from `seed`."""

    _observation: dict[str, Tensor]
    _resets: int  # the environment's count when this last reset it

    def __init__(self, stack: Hierarchy, environment: Environment, seed: int):
        _check_sizes(stack, environment)
        self.environment, self.seed = environment, seed
        self._motion_tasks: list[MotionTask] = []
        for key, objective in stack.objectives_in_training().items():
            with located(key):
                if (task := objective.offer().motion_task) is not None:
                    task.prepare(lambda: self._poser)
                    self._motion_tasks.append(task)
                objective.calibrate(self._act_at_random)
        self._reset()
        levels, device = stack.levels.values(), environment.device
        for level in levels if device.type != "cpu" else ():
            level.replay.storage_device = device
        num_envs, resets_in_step = environment.num_envs, environment.resets_in_step
        self.control = Control(levels, num_envs, True, device, resets_in_step)
        self._carries = dict(zip(stack.levels, self.control.carries, strict=True))
        self._episodes = EpisodeStatistics(environment.spaces.tasks, environment.task)

    @property
    def steps(self) -> int:
        return self.environment.steps

    def collect(self) -> int:
        """One step of every environment."""
        if self.environment.resets != self._resets:
            raise SkillstackError(
                "Something else has reset this Trainer's environment. Evaluate in a second one."
            )
        environment, steps_before = self.environment, self.environment.steps
        given = environment.step(self.control.decide(self._observation))
        step, observation = self.control.advance(given), given.observation
        if step is not given and (cut := step.ended & ~given.ended).any():  # by a motion task
            observation = environment.restart(cut)
        self._observation = self._with_starts(observation)
        self._episodes.add(step, environment.step_lengths, environment.reward_terms)
        steps = sum(distributed.each(environment.steps - steps_before))
        environment.steps = steps_before + steps
        return steps

    def check_finite(self) -> None:
        self.environment.check_finite()

    def report(self, has_waited: bool) -> Metrics:
        """`episode/...` has a value for each episode that has ended."""
        if not (has_waited or self.environment.device.type == "cpu" or self._episodes.is_full):
            return {}
        self.check_finite()
        return self._episodes.report(self.environment.reports_success)

    def training_state(self) -> dict[str, Any]:
        return {
            "environment": self.environment.training_state(),
            "observation": self._observation,
            "episodes": self._episodes.totals,
            "turn": self.control.turn,
            "carries": {name: carry.state() for name, carry in self._carries.items()},
        }

    def load_training_state(self, state: dict[str, Any]) -> bool:
        """False if episodes start anew."""
        if distributed.count() > 1:  # only the first one's episodes were saved
            return False
        if not self.environment.load_training_state(state["environment"]):
            self._reset()
            return False
        device = self.environment.device
        self._observation = {
            x: each.to(device, copy=True) for x, each in state["observation"].items()
        }
        self.control.turn, self._episodes.totals = (
            state[x].to(device) for x in ("turn", "episodes")
        )
        for name, carry in self._carries.items():
            carry.load_state(state["carries"][name])
        return True

    def _act_at_random(self, steps: int, episode_steps: int) -> Iterator[Groups]:
        """At least `steps` observations, which `environment.steps` does not count.

        Episodes are equally long however many environments there are, and so go equally far.
        """
        environment, steps_before = self.environment, self.environment.steps
        for index in range(math.ceil(steps / (environment.num_envs * episode_steps))):
            environment.reset(derive_seed(self.seed, index))
            for _ in range(episode_steps):
                actions = environment.spaces.action.sample(
                    environment.num_envs, device=environment.device
                )
                yield environment.step(actions).outcome
        environment.steps = steps_before

    def _reset(self) -> None:
        self._observation = self._with_starts(self.environment.reset(self.seed))
        self._resets = self.environment.resets

    def _with_starts(self, observation: dict[str, Tensor]) -> dict[str, Tensor]:
        """Let motion tasks choose the states in which new episodes start."""
        if not self._motion_tasks or self.environment.device.type != "cpu":
            return observation
        fresh = self.environment.fresh.nonzero()[:, 0]
        for task in self._motion_tasks:
            if len(fresh) and (starts := task.starts(len(fresh))):
                chosen, qpos, qvel = starts
                ids, fresh = fresh[chosen], fresh[~chosen]
                self._poser.pose(ids.numpy(), qpos[chosen].numpy(), qvel[chosen].numpy())
                observation = self._poser.observe()
        return observation

    @cached_property
    def _poser(self) -> Poser:
        return Poser(self.environment)


def _check_sizes(stack: Hierarchy, environment: Environment) -> None:
    if environment.num_envs < (tasks := len(environment.spaces.tasks)):
        raise SkillstackError(f"{tasks} tasks need env.num_envs of {tasks} or more.")
    for name, level in stack.levels.items():
        if not level.frozen and level.replay.capacity < environment.num_envs:
            raise SkillstackError(
                f"levels.{name}.replay_capacity ({level.replay.capacity}) is less than "
                f"env.num_envs ({environment.num_envs}), so one step would not fit."
            )
