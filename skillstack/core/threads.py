"""How many of the CPU's threads a run takes."""

import os
import sys

import psutil
import torch

from skillstack.core.settings import Few, checked

_simulation_threads, _chosen = 0, False


def use_threads(count: int | None) -> None:
    """For PyTorch and for batched simulations made from now on.

    With None, PyTorch takes one, as small models gain little from more, and a simulation takes all.
    """
    global _simulation_threads, _chosen
    count = checked(Few | None, "threads", count)
    torch.set_num_threads(count or 1)
    _simulation_threads, _chosen = count or 0, True


def choose_threads() -> None:
    """The command's default, once, unless the program has already held PyTorch to fewer cores."""
    global _chosen
    if not _chosen and torch.get_num_threads() >= min(
        psutil.cpu_count(logical=False) or 1, _cores()
    ):
        torch.set_num_threads(1)
    _chosen = True


def _cores() -> int:
    """That this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def simulation_threads() -> int:
    """As MuJoCo takes it: 0 is every core."""
    return _simulation_threads
