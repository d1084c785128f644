"""Evaluation episodes in a fresh copy of a run's environment."""

import math
from contextlib import closing

from skillstack.core.errors import SkillstackError, located
from skillstack.core.randomness import seeded
from skillstack.core.settings import BatchSize, checked
from skillstack.envs.adapters.environment import Environment
from skillstack.hierarchy.stack import Hierarchy
from skillstack.runs.building.construction import build_environment
from skillstack.runs.config.keys import Config
from skillstack.training.evaluation import Episode, run_episodes, summarize
from skillstack.training.skill_metrics import skill_warnings

MAX_ENVS = 64
_ERRORS = "tracking_error", "speed_error", "joint_error_degrees", "goal_distance_mean"
_SCORES = {"distance_mean": 1, **dict.fromkeys(_ERRORS, -1), "return_mean": 1}


def _check_unchanged(stack: Hierarchy, environment: Environment) -> None:
    trained, now = stack.spaces, environment.spaces
    if not (
        trained.groups.items() <= now.groups.items()
        and trained.images.items() <= now.images.items()
    ):
        raise SkillstackError(
            f"The environment's observation groups have changed since training: they were "
            f"{trained.groups | trained.images} and are {now.groups | now.images}."
        )
    trained.check_same_actions(now.native_action)


def sample_episodes(config: Config, stack: Hierarchy, count: int, seed: int) -> list[Episode]:
    """At least `count`, and as many of each task."""
    count = checked(BatchSize, "episodes", count)
    tasks = len(stack.spaces.tasks) or 1
    count = math.ceil(count / tasks) * tasks
    num_envs = min(count, math.ceil(MAX_ENVS / tasks) * tasks)
    # A user's environment may draw random numbers even in its constructor.
    with (
        seeded(0),
        closing(build_environment(config, num_envs, device=stack.device)) as environment,
    ):
        _check_unchanged(stack, environment)
        with located("In evaluation"):
            return run_episodes(stack, environment, count, seed, config["evaluation"]["max_steps"])


def measure(
    config: Config, stack: Hierarchy, episodes: list[Episode]
) -> tuple[dict[str, float], list[str]]:
    """The metrics of `episodes`, and what the user should be warned of."""
    metrics = summarize(stack, episodes, config["evaluation"]["cell_size"])
    return metrics, [*_cut_warnings(config, episodes), *skill_warnings(metrics)]


def score(config: Config, metrics: dict[str, float]) -> float:
    """One number for a sweeper. By default, more is better."""
    if (name := config["evaluation"]["score"]) is None:
        name = next(each for each in _SCORES if each in metrics)
        return _SCORES[name] * metrics[name]
    if name not in metrics:
        raise SkillstackError(f"evaluation.score must be one of {', '.join(metrics)}, not {name}.")
    return metrics[name]


def _cut_warnings(config: Config, episodes: list[Episode]) -> list[str]:
    """One, if episodes were cut at a length that the user did not choose."""
    lengths = [episode.steps for episode in episodes if episode.cut]
    if not lengths or config["evaluation"]["max_steps"] is not None:
        return []
    return [
        f"Evaluation cut episodes off after {max(lengths)} steps, since the environment registers "
        "no time limit, so their returns are not whole. To let them run longer, give "
        "evaluation.max_steps=N to train, or --max-steps N to eval."
    ]
