"""Stopping a run that has gone wrong, without making an update wait for its GPU."""

import torch
from torch import Tensor, nn

from skillstack.errors import SkillstackError


class Alarm(nn.Module):
    """On the CPU it raises at once. Elsewhere it stays set until its level calls `ring`."""

    tripped: Tensor  # 0 or 1

    def __init__(self, message: str):
        super().__init__()
        self.message = message
        self.register_buffer("tripped", torch.zeros(()), persistent=False)

    def unless(self, fine: Tensor) -> None:
        if not fine.is_cpu:
            self.tripped.masked_fill_(~fine.all(), 1)
        elif not fine.all():
            raise SkillstackError(self.message)

    def unless_finite(self, values: Tensor) -> Tensor:
        self.unless(values.isfinite())
        return values

    def ring(self) -> None:
        if self.tripped:
            raise SkillstackError(self.message)
