"""Stopping a run whose critics have diverged, before it overwrites a good checkpoint."""

from collections.abc import Sequence

from torch import Tensor, nn

from skillstack.core import distributed
from skillstack.core.finite_check import FiniteCheck


class DivergenceCheck(nn.Module):
    def __init__(self, limit: float, tasks: Sequence[str]):
        super().__init__()
        self.limit = limit
        self._finite_checks = [
            FiniteCheck(
                f"The critics have diverged: their loss on the task '{task}' is past "
                f"divergence_limit ({limit:g}). The last checkpoint is kept. "
                "Try a lower learning_rate or updates_per_step."
            )
            for task in tasks
        ]
        self.alarms = nn.ModuleList(self._finite_checks)

    def forward(self, losses: Tensor) -> None:
        """losses: the critics', for each task. A NaN counts as past the limit."""
        within = distributed.mean(losses.detach()) <= self.limit
        for finite_check, fine in zip(self._finite_checks, within, strict=True):
            finite_check.require(fine)
