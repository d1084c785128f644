"""The keys of a config that belong to no part of a stack, with their defaults and ranges."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from skillstack.core.errors import SkillstackError, check_keys
from skillstack.core.settings import (
    BatchSize,
    Count,
    Few,
    Many,
    Natural,
    Positive,
    Settings,
    checked,
)
from skillstack.envs.adapters.factory import VectorizationMode
from skillstack.runs.config.keys import MISSING, SHORTHANDS, Config, flatten, is_shorthand
from skillstack.training.acceleration import Acceleration


@dataclass(frozen=True)
class RunSettings(Settings):
    run_dir: str | int = "runs/${hydra:runtime.choices.experiment}"
    seed: Natural = 0
    steps: Natural = MISSING
    """Of the environment, summed over its copies."""
    data: str | int | None = None
    """A Minari folder, an npz in OGBench's layout, or a run, to learn from as well. With no env.id,
    it learns from that alone, with the updates of `steps` steps."""
    offline_steps: Natural | None = None
    """It first makes the updates of so many steps on `data`. By default 0, or 40,000 if steps=0."""
    pretrained: str | int | None = None
    """A run that gives the bottom level its world model, and by default `data` and `env`."""
    device: str = "auto"
    """auto, cpu, cuda or cuda:N."""
    threads: Few | None = None
    """Of the CPU. By default, one for PyTorch, and all for a batched simulation."""
    trust: bool = False
    """Let a loaded or resumed run import code that this command does not name."""
    logger: Literal["tensorboard", "wandb", "mlflow", "csv"] = "tensorboard"
    """Any other is written as well as TensorBoard's."""
    checkpoint_seconds: Positive = 60
    """It also saves before each evaluation, at the end, and on a signal to stop."""
    stack: list[str] = MISSING
    """The names of the levels, from top to bottom."""


@dataclass(frozen=True)
class EnvSettings(Settings):
    id: str | None = MISSING
    """Whatever gymnasium.make takes."""
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    num_envs: Many = 16
    position: Any = None
    """The group `position`: dimensions of a Box, as in [0,1], or a key of a Dict."""
    groups: Mapping[str, Any] = field(default_factory=dict)
    """Other groups, named in the same way: {goal: [4,5]}."""
    tasks: Mapping[Any, Mapping[str, Any]] = field(default_factory=dict)
    """The copies take these in turn: {light: {kwargs: {g: 5}}, other: {id: ...}}."""
    reward: str | Mapping[str, Any] | None = None
    """MODULE.FUNCTION, in place of the environment's own: f(observation, action, next one)."""
    action_repeat: Many | Literal["auto"] = 1
    """Each action lasts so many steps, which `steps` counts and `discount` takes as one. auto gives
    about 25 actions a second, and keeps the experiment's numbers of actions and updates."""
    frames: Few = 3
    """An image comes with so many of its latest frames."""
    vectorization_mode: VectorizationMode = "auto"
    """auto takes a registered vector form if its spaces are those of the single one."""


@dataclass(frozen=True)
class EvaluationSettings(Settings):
    count: Natural = 4
    """Evaluations during training, evenly spaced."""
    episodes: BatchSize = 32
    max_steps: Count | None = None
    """Of the simulator. By default the environment's time limit, or 1,000 without one."""
    cell_size: Positive = 1.0
    """The side of the cells that the skills' `coverage` counts."""
    score: str | None = None
    """The metric that a sweeper such as Optuna gets. By default it is distance_mean for skills,
    minus the error for commands, and otherwise return_mean."""


@dataclass(frozen=True)
class Loading(Settings):
    """A level's keys beside those of `Level` itself."""

    load: str | int | None = None
    """A run to take this level from, with its parts and their settings."""
    load_objectives: bool = True
    """With false, a loaded level has this config's objectives in place of its own."""
    load_model: str | int | None = None
    """A run to take only this level's world model from, for a new policy under any reward."""
    transfer: bool = False
    """Let a loaded, frozen level act in another body than it was trained in."""


@dataclass(frozen=True)
class TopLevel(Acceleration, RunSettings):
    pass


SECTIONS = {"": TopLevel, "env.": EnvSettings, "evaluation.": EvaluationSettings}


def normalized(config: Config) -> Config:
    """`config` with its values checked, and without shorthands or unused levels.

    It may still lack a value that an experiment leaves to the user: see `check_complete`.
    """
    config = dict(config)
    for prefix, settings in SECTIONS.items():
        section, kinds = config.get(prefix[:-1]) if prefix else config, _kinds(settings)
        others = () if prefix else ("env", "evaluation", "levels", *SHORTHANDS)
        check_keys(prefix, section, [*kinds, *others])
        assert section is not None
        if absent := [key for key in kinds if key not in section]:
            raise SkillstackError(f"{prefix}{absent[0]} cannot be removed from the config.")
        values = {key: with_type(kind, prefix + key, section[key]) for key, kind in kinds.items()}
        config |= {prefix[:-1]: values} if prefix else values
    env = config["env"]
    if config["data"] is not None and env["id"] == MISSING:
        env["id"] = None
    for name, task in env["tasks"].items():
        check_keys(f"env.tasks.{name}.", task, ["id", "kwargs"])
        checked(Mapping[str, Any], f"env.tasks.{name}.kwargs", task.get("kwargs", {}))
    if env["position"] is not None and "position" in env["groups"]:
        raise SkillstackError("env.position and env.groups.position are one group: give only one.")
    for name in config.keys() & SHORTHANDS:
        if not any(is_shorthand(name, key) for key, _ in flatten(config)):
            raise SkillstackError(f"{name} is for an experiment that {SHORTHANDS[name].purpose}.")
        del config[name]
    return config | {"levels": _levels_in_stack(config["stack"], config.get("levels"))}


def check_complete(config: Config) -> None:
    if missing := [key for key, value in flatten(config) if value == MISSING]:
        raise SkillstackError(f"This experiment needs {', '.join(f'{key}=...' for key in missing)}")


def with_type(kind: Any, key: str, value: Any) -> Any:
    """`value`, checked. It stays as it was written, but that a count such as 1e5 becomes whole."""
    if value == MISSING:
        return value
    converted = checked(kind, key, value)
    return converted if type(value) is float else value


def _kinds(settings: type[Settings]) -> dict[str, Any]:
    return {each.name: each.type for each in fields(settings)}


def _levels_in_stack(stack: Any, levels: Any) -> Config:
    checked(Mapping[Any, Any], "levels", levels)
    if not isinstance(stack, list) or not 0 < len(stack) == len(set(stack)):
        raise SkillstackError(f"stack must list levels from top to bottom, once each, not {stack}.")
    for name in stack:
        if not (re.fullmatch(r"\w+", name) and name in levels):
            raise SkillstackError(
                f"stack names '{name}', but the levels are {', '.join(map(str, levels))}."
            )
        checked(Mapping[Any, Any], f"levels.{name}", levels[name])
        checked(Mapping[Any, Any], f"levels.{name}.objectives", levels[name].get("objectives", {}))
    return {name: levels[name] for name in stack}
