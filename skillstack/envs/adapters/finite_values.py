"""Finding the first observation or reward that is not finite, without waiting for a GPU."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError


class FiniteValues:
    """On the CPU `record` raises at once. Elsewhere it leaves that to `check`.

    describe: the message, from a name, the environment's index, the dimension and the value.
    """

    def __init__(self, describe: Callable[[str, int, int, float], str]):
        self._describe = describe
        self._faults: dict[str, Tensor] = {}  # for each name: failed, step, env, dimension, value

    def record(self, name: str, values: Tensor, step: int) -> None:
        """values: [num_envs, size]."""
        if values.is_cpu and math.isfinite(values.sum()):
            return
        failed, index = (~values.isfinite()).flatten().max(0)
        size, value = values.shape[1], values.flatten().gather(0, index[None])[0]
        fault = [failed, torch.full_like(index, step), index // size, index % size, value]
        new = torch.stack([each.double() for each in fault])
        earlier = self._faults.get(name, new)
        self._faults[name] = torch.where(earlier[0] > 0, earlier, new)
        if values.is_cpu:
            self.check()

    def check(self) -> None:
        faults, self._faults = {name: each.tolist() for name, each in self._faults.items()}, {}
        found = [(fault[1:], name) for name, fault in faults.items() if fault[0]]
        if found:
            (step, env, dimension, value), name = min(found)
            message = self._describe(name, int(env), int(dimension), value)
            raise SkillstackError(f"At environment step {int(step)}: {message}")
