"""A run's config as plain dictionaries: its top-level keys, and how two configs differ."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from skillstack.core.errors import (
    SkillstackError,
    check_choices,
    check_counts,
    check_keys,
    check_limits,
    check_positive,
    check_switches,
    whole,
)

Config = dict[str, Any]

MISSING = "???"  # Hydra's mark for a value that an experiment leaves to the user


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
    "maze": Shorthand("maze", "takes a maze, such as robot_maze"),
    "features": Shorthand(
        r"objectives\.\w+\.(features|observations)",
        "compares methods on chosen groups, such as push_coverage",
    ),
}
LOGGERS = ("tensorboard", "wandb", "mlflow", "csv")
ACCELERATION = ("compile", "cuda_graphs", "mixed_precision", "replay_on_device")
# These describe one command and its machine. They are never taken from a stored config.
OF_THE_COMMAND = ("run_dir", "device", "threads", "trust", *ACCELERATION)
# These say how far a run goes and how it is watched, but not what it learns.
OF_THE_SCHEDULE = ("steps", "checkpoint_seconds", "evaluation", "logger")
_KEYS = {
    "": " ".join(["seed env stack levels", *OF_THE_COMMAND, *OF_THE_SCHEDULE, *SHORTHANDS]),
    "env.": "id kwargs num_envs position groups tasks action_repeat frames vectorization_mode",
    "evaluation.": "count episodes max_steps cell_size score",
}
_COUNTS = {
    "": "seed steps threads",
    "env.": "num_envs action_repeat frames",
    "evaluation.": "count episodes max_steps",
}


def normalized(config: Config) -> Config:
    """`config` with counts such as 1e5 as integers, and without shorthands or unused levels.

    It refuses a config whose layout is wrong. `check_settings` looks at the values.
    """
    config = dict(config)
    for prefix, keys in _KEYS.items():
        section = config[prefix[:-1]] if prefix else config
        check_keys(prefix, section, keys.split())
        if absent := [key for key in keys.split() if key not in (*section, *SHORTHANDS)]:
            raise SkillstackError(f"{prefix}{absent[0]} cannot be removed from the config.")
        counts = {key: whole(section[key]) for key in _COUNTS[prefix].split()}
        config |= {prefix[:-1]: section | counts} if prefix else counts
    for key in ("kwargs", "groups", "tasks"):
        _check_mapping(f"env.{key}", config["env"][key])
    for name, task in config["env"]["tasks"].items():
        check_keys(f"env.tasks.{name}.", task, ["id", "kwargs"])
        _check_mapping(f"env.tasks.{name}.kwargs", task.get("kwargs", {}))
    _check_mapping("levels", config["levels"])
    for name in config.keys() & SHORTHANDS:
        if not any(is_shorthand(name, key) for key, _ in flatten(config)):
            raise SkillstackError(f"{name} is for an experiment that {SHORTHANDS[name].purpose}.")
        del config[name]
    return config | {"levels": _levels_in_stack(config["stack"], config["levels"])}


def _levels_in_stack(stack: Any, levels: Config) -> Config:
    if not isinstance(stack, list) or not 0 < len(stack) == len({str(name) for name in stack}):
        raise SkillstackError(f"stack must list levels from top to bottom, once each, not {stack}.")
    for name in stack:
        if not (isinstance(name, str) and re.fullmatch(r"\w+", name) and name in levels):
            raise SkillstackError(
                f"stack names '{name}', but the levels are {', '.join(map(str, levels))}."
            )
        _check_mapping(f"levels.{name}", levels[name])
        _check_mapping(f"levels.{name}.objectives", levels[name].get("objectives", {}))
    return {name: levels[name] for name in stack}


def _check_mapping(key: str, value: Any) -> None:
    if not isinstance(value, dict):
        raise SkillstackError(f"{key} must be a mapping, not {value!r}.")


def check_settings(config: Config) -> None:
    """The values outside `levels`, of a normalised config."""
    if missing := [key for key, value in flatten(config) if value == MISSING]:
        raise SkillstackError(f"This experiment needs {', '.join(f'{key}=...' for key in missing)}")
    env, evaluation = config["env"], config["evaluation"]
    check_counts(0, steps=config["steps"], seed=config["seed"])
    check_counts(0, **{"evaluation.count": evaluation["count"]})
    counts = {f"env.{key}": env[key] for key in _COUNTS["env."].split()}
    counts["evaluation.episodes"] = evaluation["episodes"]
    if evaluation["max_steps"] is not None:
        counts["evaluation.max_steps"] = evaluation["max_steps"]
    check_counts(**counts)
    check_limits(**counts)
    check_positive(checkpoint_seconds=config["checkpoint_seconds"])
    check_positive(**{"evaluation.cell_size": evaluation["cell_size"]})
    check_choices(LOGGERS, logger=config["logger"])
    check_switches(**{key: config[key] for key in ("trust", *ACCELERATION)})
    if not isinstance(evaluation["score"], str | None):
        raise SkillstackError(f"evaluation.score must name a metric, not {evaluation['score']!r}.")
    if env["position"] is not None and "position" in env["groups"]:
        raise SkillstackError("env.position and env.groups.position are one group: give only one.")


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
