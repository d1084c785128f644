"""Opening a stored run."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import torch

from skillstack.core.devices import resolve_device
from skillstack.core.randomness import seeded
from skillstack.hierarchy.policy import Policy
from skillstack.hierarchy.stack import Hierarchy
from skillstack.runs.construction import build_stack
from skillstack.runs.folder import RunFolder
from skillstack.runs.kept_files import with_kept_files
from skillstack.runs.settings import Config
from skillstack.runs.targets import refuse_foreign_code

HOW_TO_TRUST = "pass --trust, or trust=True in Python"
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
            refuse_foreign_code(identity(level), HOW_TO_TRUST)
    with seeded(0):  # building draws weights, which should not move the caller's random streams
        stack = build_stack(config, checkpoint.spaces, dict.fromkeys(config["stack"], checkpoint))
    return Run(with_kept_files(config, folder), stack.to(device), checkpoint.env_steps)


def identity(level: Config) -> dict[str, Any]:
    return {key: level[key] for key in _IDENTITY if key in level}
