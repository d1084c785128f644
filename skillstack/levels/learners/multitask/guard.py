"""Stopping a run whose critics have diverged, before it overwrites a good checkpoint."""

from collections.abc import Sequence

from torch import Tensor, nn

from skillstack import ranks
from skillstack.networks.alarm import Alarm


class Guard(nn.Module):
    def __init__(self, limit: float, tasks: Sequence[str]):
        super().__init__()
        self.limit = limit
        self._alarms = [
            Alarm(
                f"The critics have diverged: their loss on the task '{task}' is past "
                f"divergence_limit ({limit:g}). The last checkpoint is kept. "
                "Try a lower learning_rate or updates_per_step."
            )
            for task in tasks
        ]
        self.alarms = nn.ModuleList(self._alarms)

    def forward(self, losses: Tensor) -> None:
        """losses: the critics', for each task. A NaN counts as past the limit."""
        within = ranks.mean(losses.detach()) <= self.limit
        for alarm, fine in zip(self._alarms, within, strict=True):
            alarm.unless(fine)
