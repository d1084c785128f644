"""What a task needs of a physics engine. `cpu.py` and `warp.py` are the two back ends."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor


class State(NamedTuple):
    """Of one robot, or of a batch along the first dimension. A reset zeroes the last three."""

    qpos: Tensor
    qvel: Tensor
    seconds: Tensor  # since its reset
    controls: Tensor  # of the last step
    sensors: Tensor  # MuJoCo's sensordata, from the last step's last substep

    def copy(self) -> "State":
        return State(*(each.clone() for each in self))


class Simulator(Protocol):
    """A batch of copies of one robot."""

    device: torch.device
    state: State  # a view of the simulator's own memory, which each step overwrites

    def reset(self, where: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        """Start the robots of the mask `where` anew. qpos and qvel have an entry for every one."""

    def step(self, controls: Tensor) -> None:
        """One control step."""

    def check(self) -> None:
        """Raise if any step so far has left out contacts. It waits for the device."""
