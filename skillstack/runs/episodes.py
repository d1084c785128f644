"""Evaluation episodes in a fresh copy of a run's environment."""

import math
from contextlib import closing

from skillstack.errors import SkillstackError, check_counts, located
from skillstack.hierarchy.evaluation import Episode, run_episodes
from skillstack.hierarchy.randomness import seeded
from skillstack.hierarchy.stack import Hierarchy
from skillstack.runs.building import build_environment
from skillstack.runs.settings import Config

MAX_INSTANCES = 64


def sample_episodes(config: Config, stack: Hierarchy, count: int, seed: int) -> list[Episode]:
    """At least `count`, and as many of each task."""
    check_counts(episodes=count)
    tasks = len(stack.spaces.tasks) or 1
    count = math.ceil(count / tasks) * tasks
    instances = min(count, math.ceil(MAX_INSTANCES / tasks) * tasks)
    # A user's environment may draw random numbers even in its constructor.
    with seeded(0), closing(build_environment(config, instances)) as environment:
        if environment.spaces.groups != stack.spaces.groups:
            raise SkillstackError(
                f"The environment's observation groups have changed since training: they were "
                f"{stack.spaces.groups} and are {environment.spaces.groups}."
            )
        with located("In evaluation"):
            return run_episodes(stack, environment, count, seed, config["evaluation"]["max_steps"])
