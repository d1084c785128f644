"""How many of the CPU's threads a run takes."""

import torch

from skillstack.core.settings import Few, checked

_simulation_threads = 0


def use_threads(count: int | None) -> None:
    """For PyTorch and for batched simulations made from now on.

    With None, PyTorch takes one, as small models gain little from more, and a simulation takes all.
    """
    global _simulation_threads
    count = checked(Few | None, "threads", count)
    torch.set_num_threads(count or 1)
    _simulation_threads = count or 0


def simulation_threads() -> int:
    """As MuJoCo takes it: 0 is every core."""
    return _simulation_threads
