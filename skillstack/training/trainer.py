"""Acting and learning, step by step."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from torch import Tensor

from skillstack.core import distributed
from skillstack.core.errors import SkillstackError, located
from skillstack.core.groups import Groups
from skillstack.core.memory import check_fits
from skillstack.core.randomness import derive_seed, load_random_state, random_state
from skillstack.core.resumable import load_training_state, training_state
from skillstack.envs.environment import Environment
from skillstack.envs.posing import Poser
from skillstack.hierarchy.control import Control
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.part import Metrics
from skillstack.training.episode_statistics import EpisodeStatistics

# Short, so that a dimension which drifts, such as a position, has a small unit, and travel counts for
# more than a change of pose.
RANDOM_EPISODE_STEPS = 10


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
        self.stack, self.environment, self.seed = stack, environment, seed
        distributed.copy_first(stack)
        for level in stack.levels.values():
            level.begin_run()
        self._objectives = stack.objectives_in_training()
        for key, objective in self._objectives.items():
            with located(key):
                objective.prepare(lambda: self._poser)
                objective.calibrate(self._act_at_random)
        self._reset()
        device = environment.device
        for level in stack.levels.values() if device.type != "cpu" else ():
            level.replay.storage_device = device
        self.replay_bytes = sum(level.replay_bytes() for level in stack.levels.values())
        check_fits("Replay", self.replay_bytes, stack.top.replay.storage_device)
        self._control = Control(
            stack.levels.values(), environment.num_envs, True, device, environment.resets_in_step
        )
        self._episodes = EpisodeStatistics(environment.spaces.tasks, environment.task)

    def run(self, steps: int) -> None:
        """Train for `steps` more environment steps, summed over the environments."""
        end = self.environment.steps + steps
        while self.environment.steps < end:
            self.step()

    def step(self) -> Metrics:
        """Step every environment once, and run the updates that are due.

        `episode/...` has a value for each episode that has ended. If the environment is on a GPU,
        those are held back until an update has to wait for it anyway.
        """
        if self.environment.resets != self._resets:
            raise SkillstackError(
                "Something else has reset this Trainer's environment. Evaluate in a second one."
            )
        environment, steps_before = self.environment, self.environment.steps
        given = environment.step(self._control.decide(self._observation))
        step, observation = self._control.advance(given), given.observation
        if step is not given and (cut := step.ended & ~given.ended).any():  # by an objective
            observation = environment.restart(cut)
        self._observation = self._with_starts(observation)
        self._episodes.add(step, environment.step_lengths)
        steps = sum(distributed.each(environment.steps - steps_before))
        environment.steps = steps_before + steps
        try:
            with located(f"At environment step {environment.steps}"):
                metrics = self.stack.learn(steps)
        except SkillstackError:
            environment.check_finite()  # which would be the real cause
            raise
        if metrics or step.reward.is_cpu or self._episodes.is_full:
            environment.check_finite()
            metrics |= self._episodes.report(environment.reports_success)
        return metrics

    def training_state(self) -> dict[str, Any]:
        """All that `load_training_state` needs beside the weights."""
        self.environment.check_finite()
        carries = dict(zip(self.stack.levels, self._control.carries, strict=True))
        return {
            "stack": training_state(self.stack),
            "environment": self.environment.training_state(),
            "observation": self._observation,
            "episodes": self._episodes.totals,
            "turn": self._control.turn,
            "carries": {name: carry.state() for name, carry in carries.items()},
            "random": random_state(),
        }

    def load_training_state(self, state: dict[str, Any]) -> bool:
        """True if it will go on exactly as it would have, and False if episodes start anew."""
        load_training_state(self.stack, state["stack"])
        if distributed.count() > 1:  # only the first one's episodes were saved
            return False
        if not self.environment.load_training_state(state["environment"]):
            self._reset()
            return False
        device = self.environment.device
        self._observation = {
            name: x.to(device, copy=True) for name, x in state["observation"].items()
        }
        self._control.turn, self._episodes.totals = (
            state[x].to(device) for x in ("turn", "episodes")
        )
        for name, carry in zip(self.stack.levels, self._control.carries, strict=True):
            carry.load_state(state["carries"][name])
        load_random_state(state["random"])
        return True

    def _act_at_random(self, steps: int) -> Iterator[Groups]:
        """At least `steps` observations, which `environment.steps` does not count.

        Episodes are equally long however many environments there are, and so go equally far.
        """
        environment, steps_before = self.environment, self.environment.steps
        for index in range(math.ceil(steps / (environment.num_envs * RANDOM_EPISODE_STEPS))):
            environment.reset(derive_seed(self.seed, index))
            for _ in range(RANDOM_EPISODE_STEPS):
                shape, device = environment.num_envs, environment.device
                yield environment.step(
                    environment.spaces.action.sample(shape, device=device)
                ).outcome
        environment.steps = steps_before

    def _reset(self) -> None:
        self._observation = self._with_starts(self.environment.reset(self.seed))
        self._resets = self.environment.resets

    def _with_starts(self, observation: dict[str, Tensor]) -> dict[str, Tensor]:
        """Let objectives choose the states in which new episodes start."""
        if self.environment.device.type != "cpu":  # there is no body to pose
            return observation
        fresh = self.environment.fresh.nonzero()[:, 0]
        for objective in self._objectives.values():
            if len(fresh) and (starts := objective.starts(len(fresh))):
                chosen, qpos, qvel = starts
                ids, fresh = fresh[chosen], fresh[~chosen]
                self._poser.pose(ids.numpy(), qpos[chosen].numpy(), qvel[chosen].numpy())
                observation = self._poser.observe()
        return observation

    @cached_property
    def _poser(self) -> Poser:
        return Poser(self.environment)
