"""What a task needs of a physics engine."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from skillstack.sim.scene import State


class Simulator(Protocol):
    """A batch of copies of one scene. Each argument has an entry for every copy, and the mask
    `where` says which of them it is for."""

    device: torch.device

    @property
    def state(self) -> State:
        """A view of the simulator's own memory, which each step overwrites."""

    def with_derived(self, fields: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Fields of one copy's model, with any that follow from them and that `vary` must be
        given."""

    def vary(self, where: Tensor, fields: Mapping[str, Tensor]) -> None:
        """Give copies their own values of fields of MuJoCo's model."""

    def reset(self, where: Tensor, qpos: Tensor, qvel: Tensor) -> None: ...

    def step(self, controls: Tensor) -> None:
        """One control step."""

    def check(self) -> None:
        """Raise if any step so far has left out contacts. It waits for the device."""
