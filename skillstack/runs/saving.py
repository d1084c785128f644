"""Saving a stack that was built in Python as a run folder, like those that `train` writes."""

import dataclasses
import inspect
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from os import PathLike, fspath
from typing import Any

import numpy as np

import skillstack
from skillstack.core.errors import SkillstackError
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.level import Level
from skillstack.runs.config.defaults import completed, run_defaults
from skillstack.runs.config.keys import Config, differences
from skillstack.runs.store.checkpoint import Snapshot
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.kept_files import keep_files
from skillstack.training.rollouts import Rollouts
from skillstack.training.trainer import Trainer


def save(trained: Trainer | Hierarchy, run: str | PathLike[str]) -> None:
    """Write a checkpoint to `run`: a new or an empty folder, or an earlier save of this stack.

    A stack's run serves `load`, `export` and `levels.NAME.load`. A trainer's also keeps replay and
    the optimisers. If `make_environment` made its environment, `eval` and `play` work on it too,
    and `skillstack train run_dir=RUN steps=N` resumes it.
    """
    trainer = trained if isinstance(trained, Trainer) else None
    stack = trained.stack if isinstance(trained, Trainer) else trained
    steps = trainer.source.steps if trainer else max(int(x.age) for x in stack.levels.values())
    config = _config(stack, trainer) | {"run_dir": fspath(run), "steps": steps}
    with closing(RunFolder(run)) as folder:
        folder.check_trainable()
        folder.lock()
        if folder.exists and (changed := differences(folder.read_config(), config)):
            raise SkillstackError(
                f"{folder.path} holds another run: {next(iter(changed.values()))}."
            )
        if folder.has_checkpoint and (stored := folder.checkpoint().env_steps) >= steps:
            raise SkillstackError(
                f"{folder.path} is at step {stored} already, and this stack is at {steps}. Choose "
                "another folder."
            )
        folder.save(Snapshot.of(stack, steps), trainer.training_state() if trainer else None)
        if not folder.exists:
            keep_files(config, folder)
        folder.write_config(config)


def _config(stack: Hierarchy, trainer: Trainer | None) -> Config:
    config = run_defaults()
    config["env"]["id"] = None
    if trainer is not None and isinstance(source := trainer.source, Rollouts):
        config["seed"] = source.seed
        config["env"] |= _as_config("env", source.environment.recipe)
    levels = {name: _level(f"levels.{name}", make) for name, make in stack.recipes.items()}
    return completed(config | {"stack": list(levels), "levels": levels})


def _level(key: str, make: Any) -> Config:
    if not (isinstance(make, partial) and make.func is Level and not make.args):
        raise SkillstackError(f"To be saved, {key} must be a functools.partial of Level.")
    return _as_config(key, {name: x for name, x in make.keywords.items() if name != "model"})


def _as_config(key: str, value: Any) -> Any:
    """What Hydra would make `value` from."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, Mapping):
        return {name: _as_config(f"{key}.{name}", each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_config(f"{key}.{index}", each) for index, each in enumerate(value)]
    if isinstance(value, partial) and not value.args:
        return _as_config(key, value.func) | _as_config(key, value.keywords)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {name: getattr(value, name) for name in inspect.signature(type(value)).parameters}
        return {"_target_": _target(key, type(value)), **_as_config(key, fields)}
    return {"_target_": _target(key, value), "_partial_": True}


def _target(key: str, named: Any) -> str:
    name = getattr(named, "__qualname__", "<an object>")
    if "<" in name or inspect.ismethod(named):
        raise SkillstackError(
            f"Cannot save {key}={named!r}. A run can name numbers, lists, dataclasses, and classes "
            "or functions at the top of a module."
        )
    is_public = getattr(skillstack, name, None) is named
    return f"{'skillstack' if is_public else named.__module__}.{name}"
