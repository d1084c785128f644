"""Schedules whose length is written as `${steps}`, and so follows the run's `steps`."""

import copy

from skillstack.runs.config.keys import Config, RunSteps, assign, flatten, select


def follow_steps(config: Config, keys: list[str]) -> None:
    """Mark the lengths at these dotted keys as following."""
    for key in keys:
        if type(value := select(config, key)) in (int, float) and float(value).is_integer():
            assign(config, key, RunSteps(value))


def following(config: Config) -> list[str]:
    return [key for key, value in flatten(config) if isinstance(value, RunSteps)]


def retimed(config: Config) -> Config:
    """With those lengths at the config's own `steps`. A frozen level's schedules are over."""
    config = copy.deepcopy(config)
    for key in following(config):
        if not is_frozen(config["levels"][key.split(".")[1]]):
            assign(config, key, RunSteps(total_steps(config)))
    return config


def has_environment(config: Config) -> bool:
    return config["env"]["id"] is not None or bool(config["env"]["tasks"])


def offline_steps(config: Config) -> int:
    """Those at the start that take no step in the environment, and learn from `data` alone."""
    if config["data"] is None:
        return 0
    if not has_environment(config):
        return config["steps"]
    return config["offline_steps"] or 0


def total_steps(config: Config) -> int:
    return offline_steps(config) + config["steps"] * (has_environment(config) or not config["data"])


def real_steps(config: Config, steps: int) -> int:
    """Of a run's first `steps`, those that were taken in the environment."""
    return max(steps - offline_steps(config), 0)


def is_frozen(level: Config) -> bool:
    return level.get("load") is not None if level.get("frozen") is None else level["frozen"]
