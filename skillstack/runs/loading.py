"""Opening a stored run."""

from dataclasses import dataclass
from os import PathLike

import torch

from skillstack.core.devices import resolve_device
from skillstack.core.randomness import seeded
from skillstack.hierarchy.policy import Policy
from skillstack.hierarchy.stack import Hierarchy
from skillstack.runs.checkpoint import Checkpoint
from skillstack.runs.construction import build_stack
from skillstack.runs.folder import RunFolder
from skillstack.runs.settings import Config
from skillstack.runs.trust import Trust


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
    return Policy(open_run(run, device, Trust(trust, searches_here=False)).stack)


def open_run(path: str | PathLike[str], device: str | torch.device, trust: Trust) -> Run:
    folder, device = RunFolder(path), resolve_device(device)
    config, checkpoint = folder.read_config(), folder.checkpoint()
    with seeded(0):  # building draws weights, which should not move the caller's random streams
        sources = dict.fromkeys(config["stack"], checkpoint)
        stack = build_stack(config, checkpoint.spaces, sources, trust)
    return Run(config, stack.to(device), checkpoint)
