"""Stopping a run that has gone wrong, without making an update wait for its GPU."""

import torch
from torch import Tensor, nn

from skillstack.core.compilation.tracing import is_tracing
from skillstack.core.errors import SkillstackError


class FiniteCheck(nn.Module):
    """It raises at once. On a GPU or in a compiled update it sets a flag, to be read later."""

    failed: Tensor  # 0 or 1

    def __init__(self, message: str):
        super().__init__()
        self.message = message
        self.register_buffer("failed", torch.zeros(()), persistent=False)

    def require(self, fine: Tensor) -> None:
        if not fine.is_cpu or is_tracing():
            self.failed.masked_fill_(~fine.all(), 1)
        elif not fine.all():
            raise SkillstackError(self.message)

    def require_finite(self, values: Tensor) -> Tensor:
        self.require(values.isfinite())
        return values

    def raise_if_failed(self) -> None:
        if self.failed:
            raise SkillstackError(self.message)
