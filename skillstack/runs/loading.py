"""Opening a stored run."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import gymnasium
import torch

from skillstack.core.devices import resolve_device
from skillstack.core.errors import SkillstackError
from skillstack.core.randomness import seeded
from skillstack.envs.adapters.factory import make_one
from skillstack.envs.own_rewards import WithReward
from skillstack.hierarchy.policy import Policy
from skillstack.hierarchy.stack import Hierarchy
from skillstack.runs.building.construction import build_stack, groups_of
from skillstack.runs.config.keys import Config
from skillstack.runs.config.run_steps import has_environment
from skillstack.runs.config.trust import Trust
from skillstack.runs.store.checkpoint import Checkpoint
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.origin import with_its_files
from skillstack.runs.world_model import WorldModel


@dataclass(frozen=True)
class Run:
    config: Config
    stack: Hierarchy
    checkpoint: Checkpoint


def load(
    run: str | PathLike[str], device: str | torch.device = "cpu", *, trust: bool = False
) -> Policy:
    """The stack of the run folder `run`. Its environment is neither made nor imported.

    trust: also import learners, objectives and rewards that the run names outside this package.
    """
    return Policy(open_stack(run, device, Trust(trust, searches_here=False)).stack)


def load_environment(
    run: str | PathLike[str], *, trust: bool = False, **kwargs: Any
) -> gymnasium.Env:
    """One Gymnasium environment like the run's, with the robot that it keeps.

    kwargs: in place of those of `env.kwargs`. A `scene` or a `terrain` replaces the run's world.
    """
    folder = RunFolder(run)
    config = Trust(trust, searches_here=False).admit_environment(folder.read_config(), folder.path)
    env = with_its_files(config, folder)["env"]
    if not has_environment(config):
        raise SkillstackError(f"{run} has no environment. It has learned from data alone.")
    if env["tasks"]:
        raise SkillstackError(
            f"{run} has several environments: {', '.join(map(str, env['tasks']))}."
        )
    replaced = ("scene", "terrain", "maze") if kwargs.keys() & {"scene", "terrain", "maze"} else ()
    made = make_one(
        env["id"], {x: each for x, each in env["kwargs"].items() if x not in replaced} | kwargs
    )
    return made if env["reward"] is None else WithReward(made, env["reward"], groups_of(config))


def load_model(run: str | PathLike[str], device: str | torch.device = "cpu") -> WorldModel:
    """The world model of the run's bottom level. None of the run's code is imported."""
    return WorldModel(RunFolder(run).checkpoint(), resolve_device(device))


def open_run(path: str | PathLike[str], device: str | torch.device, trust: bool) -> Run:
    """With a config from which its environment can be made."""
    run, folder = open_stack(path, device, Trust(trust)), RunFolder(path)
    config = Trust(trust).admit_environment(run.config, folder.path)
    return replace(run, config=with_its_files(config, folder))


def open_stack(path: str | PathLike[str], device: str | torch.device, trust: Trust) -> Run:
    folder, device = RunFolder(path), resolve_device(device)
    config, checkpoint = folder.read_config(), folder.checkpoint()
    with seeded(0):  # building draws weights, which should not move the caller's random streams
        sources = dict.fromkeys(config["stack"], checkpoint)
        stack = build_stack(config, checkpoint.spaces, sources, trust)
    return Run(config, stack.to(device), checkpoint)
