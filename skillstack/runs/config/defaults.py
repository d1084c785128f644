"""A config's defaults, and the checks of its values. Both come from the settings' declarations."""

import copy
import dataclasses
import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any

from hydra.core.config_store import ConfigStore

import skillstack
from skillstack.core.settings import checked
from skillstack.levels.level import Level
from skillstack.runs.config.keys import MISSING, Config
from skillstack.runs.config.schema import SECTIONS, Loading, with_type
from skillstack.runs.config.targets import OWN_TARGETS, parts

# The options of Hydra's config groups that are a class at its defaults. Files in `configs` add
# more.
OPTIONS = {
    "learner": {
        **{"svg": "SVG", "tdmpc2": "TDMPC2", "sac": "SAC", "ppo": "PPO"},
        **{"recurrent_ppo": "RecurrentPPO", "multitask_sac": "MultiTaskSAC"},
        **{"planner": "Planner", "routes": "RoutePlanner", "compass": "Compass"},
        "rearranger": "Rearranger",
    },
    "objective": {
        name.lower(): name
        for name in [
            *["Task", "DADS", "METRA", "DIAYN", "LSD", "CSD", "CSF"],
            *["AMP", "DeepMimic", "ASE", "Goal", "Track", "Steer", "Follow", "Place"],
            *["RND", "Disagreement"],
        ]
    },
    "command": {"velocities": "Velocities", "joystick": "Joystick", "placement": "Placement"},
    "dynamics": {"learned": "LearnedDynamics"},
    "symmetry": {"default": "Symmetry"},
    "vision": {"default": "Vision"},
    "focus": {"worst_group": "WorstGroup"},
    "regularizer": {
        **{"temporal": "TemporalSmoothness", "spatial": "SpatialSmoothness"},
        **{"action_size": "ActionSize", "symmetry": "MirrorSymmetry"},
    },
    "skill_encoder": {
        **{"learner": "LearnerEncoder", "planner": "PlannerEncoder"},
        "slow_planner": "SlowPlannerEncoder",
    },
    "encoder": {"shared": "SharedEncoder"},
    "task_encoder": {"embedding": "TaskEncoder"},
    "gradients": {"pcgrad": "PCGrad", "gradnorm": "GradNorm"},
    "auxiliary": {"transition": "TransitionLoss", "reward": "RewardLoss", "decoder": "DecoderLoss"},
}


@cache
def register_defaults() -> None:
    """With Hydra, before it composes a config."""
    store = ConfigStore.instance().store
    store("run", run_defaults(), package="_global_")
    store("base", defaults(level_settings()), group="level")
    for group, options in OPTIONS.items():
        for option, name in options.items():
            is_value = dataclasses.is_dataclass(getattr(skillstack, name))
            head = {"_target_": f"skillstack.{name}"} | ({} if is_value else {"_partial_": True})
            store(option, head | defaults(settings_of(f"skillstack.{name}")), group=group)


def run_defaults() -> Config:
    config: Config = {}
    for prefix, settings in SECTIONS.items():
        values = {
            x.name: x.default_factory() if callable(x.default_factory) else x.default
            for x in dataclasses.fields(settings)
        }
        config |= {prefix[:-1]: values} if prefix else values
    return config | {"levels": {}}


@cache
def settings_of(target: str) -> dict[str, inspect.Parameter]:
    """Of a built-in part. Others have none. What it is built for, such as an interface, is none."""
    if target not in OWN_TARGETS:
        return {}
    part = getattr(skillstack, target.removeprefix("skillstack."))
    found = inspect.signature(part).parameters
    return {
        n: x for n, x in found.items() if dataclasses.is_dataclass(part) or x.kind is x.KEYWORD_ONLY
    }


def level_settings() -> dict[str, inspect.Parameter]:
    """Beside its `learner` and `objectives`."""
    found = {**inspect.signature(Loading).parameters, **inspect.signature(Level).parameters}
    return {x: found[x] for x in found if x not in ("below", "learner", "objectives", "model")}


def completed(config: Config) -> Config:
    """`config` with every default written out, and with every value checked that is no part.

    A run stores this form, so that a later release's defaults cannot change it.
    """
    config = copy.deepcopy(config)
    for name, level in config["levels"].items():
        _complete(f"levels.{name}", level, level_settings())
        for key in ("load", "load_model"):  # the folder of a sweep's job is a number
            level[key] = None if level[key] is None else str(level[key])
    for key, part in parts(config["levels"], "levels"):
        checked(bool, f"{key}._partial_", part.get("_partial_", False))
        _complete(key, part, settings_of(str(part["_target_"])))
    return config


def _complete(prefix: str, node: Config, known: Mapping[str, inspect.Parameter]) -> None:
    for name, default in defaults(known).items():
        value = node.setdefault(name, default)
        if not any(parts(value)):  # which are checked as they are built
            node[name] = with_type(known[name].annotation, f"{prefix}.{name}", value)


def defaults(known: Mapping[str, inspect.Parameter]) -> Config:
    return {name: _as_config(each.default) for name, each in known.items()}


def _as_config(default: Any) -> Any:
    if default is inspect.Parameter.empty:
        return MISSING
    if dataclasses.is_dataclass(default) and not isinstance(default, type):
        return {"_target_": f"skillstack.{type(default).__name__}", **dataclasses.asdict(default)}
    return list(default) if isinstance(default, tuple) else default
