"""A run's config as plain dictionaries: dotted keys, and how two configs differ."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from skillstack.training.acceleration import Acceleration

Config = dict[str, Any]

MISSING: Any = "???"  # Hydra's mark for a value that an experiment leaves to the user


class RunSteps(int):
    """The length of a schedule that was written as `${steps}`: see run_steps.py."""


class Shorthand(NamedTuple):
    """A top-level key that experiments pass on to an objective or to the environment."""

    stored_as: str  # a pattern for the ends of the dotted keys that take its value
    purpose: str  # what an experiment that takes it does


SHORTHANDS = {
    "motions": Shorthand("motions", "learns a style"),
    "joint_map": Shorthand("joint_map", "learns a style"),
    "robot": Shorthand("robot", "takes a robot, such as robot_skills"),
    "scene": Shorthand("scene", "takes a scene, such as robot_walk"),
    "terrain": Shorthand("terrain", "takes a terrain, such as robot_walk"),
    "reward": Shorthand(
        r"(kwargs\.|(?<=^env\.))reward", "takes a reward function, such as adapt or robot_task"
    ),
    "objects": Shorthand(r"kwargs\.objects", "builds a tower, such as arm_stack"),
    "maze": Shorthand("maze", "takes a maze, such as robot_maze"),
    "features": Shorthand(
        r"objectives\.\w+\.(features|observations)",
        "compares methods on chosen groups, such as push_coverage",
    ),
}
ACCELERATION = tuple(each.name for each in fields(Acceleration))
# These describe one command and its machine. They are never taken from a stored config.
OF_THE_COMMAND = ("run_dir", "device", "threads", "trust", *ACCELERATION)
# These say how far a run goes and how it is watched, but not what it learns.
OF_THE_SCHEDULE = ("steps", "checkpoint_seconds", "evaluation", "logger")


def is_shorthand(name: str, key: str) -> bool:
    return name in SHORTHANDS and bool(re.search(rf"\.{SHORTHANDS[name].stored_as}$", key))


def flatten(node: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf of nested dictionaries, with its dotted key."""
    if isinstance(node, Mapping):
        for key, child in node.items():
            yield from flatten(child, f"{path}.{key}" if path else str(key))
    else:
        yield path, node


def select(node: Any, key: str) -> Any:
    """The value at a dotted key, or None."""
    for name in key.split(".") if key else ():
        node = node.get(name) if isinstance(node, dict) else None
    return node


def assign(node: Config, key: str, value: Any) -> None:
    *parents, last = key.split(".")
    for name in parents:
        if not isinstance(node.get(name), dict):
            node[name] = {}
        node = node[name]
    node[last] = value


def overlap(key: str, other: str) -> bool:
    """Whether one dotted key is the other, or lies inside it."""
    return f"{key}.".startswith(f"{other}.") or f"{other}.".startswith(f"{key}.")


def what_it_learns(config: Config) -> Config:
    free = (*OF_THE_COMMAND, *OF_THE_SCHEDULE)
    return {key: node for key, node in config.items() if key not in free}


def differences(stored: Config, wanted: Config) -> dict[str, str]:
    """For each key that says what is learned and has changed, a phrase with both values."""
    before, after = (dict(flatten(what_it_learns(config))) for config in (stored, wanted))
    found = {
        key: f"{key} was {before.get(key, 'unset')} and is now {after.get(key, 'unset')}"
        for key in before | after
        if before.get(key) != after.get(key) != MISSING
        and not all(isinstance(each.get(key), RunSteps) for each in (before, after))
    }
    old, new = (list(config.get("env", {}).get("tasks", ())) for config in (stored, wanted))
    if old != new and set(old) == set(new):
        found["env.tasks"] = f"the order of env.tasks was {old} and is now {new}"
    return found
