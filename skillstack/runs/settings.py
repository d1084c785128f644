"""Checks on a run's config, as plain dictionaries. Constructors check their own arguments."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import torch

from skillstack.errors import (
    SkillstackError,
    check_counts,
    check_keys,
    check_positive,
    check_switches,
)

Config = dict[str, Any]

# Experiments with a style pass these on to its objective, where a run stores them.
SHORTHANDS = ("motions", "joint_map")
ACCELERATION = ("compile", "cuda_graphs", "mixed_precision", "replay_on_device")
# These say where, how far, how fast and how a run is watched, but not what it learns.
_FREE_ON_RESUME = (
    *("run_dir", "steps", "device", "threads", "trust", "checkpoint_seconds", "evaluation"),
    *ACCELERATION,
)
_KEYS = {
    "": " ".join(["seed env stack levels", *_FREE_ON_RESUME, *SHORTHANDS]),
    "env.": "id kwargs num_envs position groups tasks action_repeat frames",
    "evaluation.": "count episodes max_steps",
}


def checked(config: Config) -> Config:
    """`config` with whole `steps`, and only the levels that its stack lists."""
    for prefix, keys in _KEYS.items():
        check_keys(prefix, config[prefix[:-1]] if prefix else config, keys.split())
    for name in config.keys() & SHORTHANDS:
        if not any(is_shorthand(name, key) for key, _ in flatten(config["levels"])):
            raise SkillstackError(f"{name} is for an experiment that learns a style.")
    config = {key: value for key, value in config.items() if key not in SHORTHANDS}
    steps, env, evaluation = config["steps"], config["env"], config["evaluation"]
    if isinstance(steps, float) and steps.is_integer():  # typed as 1e5
        steps = int(steps)
    check_counts(0, steps=steps, seed=config["seed"], **{"evaluation.count": evaluation["count"]})
    check_counts(**{"env.num_envs": env["num_envs"], "evaluation.episodes": evaluation["episodes"]})
    if evaluation["max_steps"] is not None:
        check_counts(**{"evaluation.max_steps": evaluation["max_steps"]})
    check_counts(threads=config["threads"])
    check_positive(checkpoint_seconds=config["checkpoint_seconds"])
    check_switches(trust=config["trust"])
    for key in ("kwargs", "groups", "tasks"):
        if not isinstance(env[key], dict):
            raise SkillstackError(f"env.{key} must be a mapping, not {env[key]!r}.")
    stack = config["stack"]
    if not isinstance(stack, list) or len({str(name) for name in stack}) < len(stack):
        raise SkillstackError(f"stack must list levels from top to bottom, once each, not {stack}.")
    for name in stack:
        if not re.fullmatch(r"\w+", str(name)) or name not in config["levels"]:
            raise SkillstackError(
                f"stack names '{name}', but the levels are {', '.join(config['levels'])}."
            )
    return {**config, "steps": steps, "levels": {name: config["levels"][name] for name in stack}}


def is_shorthand(name: str, key: str) -> bool:
    return name in SHORTHANDS and key.endswith(f".{name}")


def resolve_device(name: str | torch.device) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", str(name)):
        raise SkillstackError(f"device must be auto, cpu, cuda or cuda:N, not {name!r}.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise SkillstackError(
            f"device={name}, but PyTorch finds {torch.cuda.device_count() or 'no'} CUDA GPU here. "
            "Use device=cpu or device=auto."
        )
    return device


def flatten(node: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf of nested dictionaries, with its dotted key."""
    if isinstance(node, Mapping):
        for key, child in node.items():
            yield from flatten(child, f"{path}.{key}" if path else str(key))
    else:
        yield path, node


def what_it_learns(config: Config) -> Config:
    return {key: node for key, node in config.items() if key not in _FREE_ON_RESUME}


def differences(stored: Config, wanted: Config) -> list[str]:
    """What keeps `wanted` from resuming the run that was started with `stored`."""
    before, after = (dict(flatten(what_it_learns(config))) for config in (stored, wanted))
    for leaves, config in ((before, stored), (after, wanted)):
        leaves["the order of env.tasks"] = list(config["env"]["tasks"])
    return [
        f"{key} was {before.get(key, 'unset')} and is now {after.get(key, 'unset')}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]
