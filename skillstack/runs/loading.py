"""Taking a whole stack, or single levels, from stored runs."""

from collections.abc import Collection
from dataclasses import dataclass
from os import PathLike
from typing import Any

import torch
from omegaconf import OmegaConf

from skillstack.errors import SkillstackError, located
from skillstack.hierarchy.policy import Policy
from skillstack.hierarchy.randomness import seeded
from skillstack.hierarchy.stack import Hierarchy
from skillstack.runs.building import build_stack
from skillstack.runs.checkpoint import Checkpoint
from skillstack.runs.folder import RunFolder
from skillstack.runs.settings import Config, flatten, resolve_device
from skillstack.runs.targets import refuse_foreign_code

# What a level is, and so brings with it. The rest of its config says how a stack uses it.
_IDENTITY = ("command", "learner", "objectives", "discount", "action_scale")


@dataclass(frozen=True)
class Run:
    config: Config
    stack: Hierarchy
    env_steps: int


def load(
    run: str | PathLike[str], device: str | torch.device = "cpu", *, trust: bool = False
) -> Policy:
    """The stack of the run folder `run`. Its environment is neither made nor imported.

    trust: also import learners, objectives and rewards that the run names outside this package.
    """
    return Policy(open_run(run, device, trust).stack)


def open_run(path: str | PathLike[str], device: str | torch.device, trust: bool) -> Run:
    folder, device = RunFolder(path), resolve_device(device)
    config, checkpoint = folder.read_config(), folder.checkpoint()
    if not trust:
        for level in config["levels"].values():
            refuse_foreign_code(_identity(level), "pass --trust, or trust=True in Python")
    with seeded(0):  # building draws weights, which should not move the caller's random streams
        stack = build_stack(config, checkpoint.spaces, dict.fromkeys(config["stack"], checkpoint))
    return Run(config, stack.to(device), checkpoint.env_steps)


def adopt_levels(
    config: Config, own: RunFolder, typed: Collection[str]
) -> tuple[Config, dict[str, Checkpoint]]:
    """Follow each `levels.NAME.load`: the config with those levels' settings, and their sources.

    own: the run's folder. Once it has a checkpoint it needs no other run.
    typed: the keys that the user overrode by hand, which win over stored values.
    """
    levels, sources = dict(config["levels"]), {}
    for name, level in config["levels"].items():
        if level.get("load") is None:
            continue
        with located(f"levels.{name}.load"):
            resuming = own.has_checkpoint and name in own.read_config()["levels"]
            folder = own if resuming else RunFolder(str(level["load"]))
            stored = folder.read_config()["levels"]
            if name not in stored:
                raise SkillstackError(
                    f"The run at {folder.path} has no level '{name}'. It has {', '.join(stored)}."
                )
            if not config["trust"]:
                refuse_foreign_code(_identity(stored[name]), "add trust=true")
            sources[name] = folder.checkpoint()
        merged = OmegaConf.create(level | _identity(stored[name]))
        for key, value in flatten(level):
            if any(f"levels.{name}.{key}.".startswith(f"{each}.") for each in typed):
                OmegaConf.update(merged, key, value)
        levels[name] = OmegaConf.to_container(merged)
    return {**config, "levels": levels}, sources


def _identity(level: Config) -> dict[str, Any]:
    return {key: level[key] for key in _IDENTITY if key in level}
