"""Stopping a run whose critics have diverged, before it overwrites a good checkpoint."""

from collections.abc import Sequence

from torch import Tensor

from skillstack import ranks
from skillstack.errors import SkillstackError


def refuse_divergence(losses: Tensor, limit: float, tasks: Sequence[str]) -> None:
    """losses: the critics', for each task. A NaN counts as past the limit."""
    losses = ranks.mean(losses.detach())
    if not (within := losses <= limit).all():
        task = int((~within).nonzero()[0])
        raise SkillstackError(
            f"The critics have diverged: their loss on the task '{tasks[task]}' is "
            f"{losses[task]:.3g}, past divergence_limit ({limit:g}). The last checkpoint is kept. "
            "Try a lower learning_rate or updates_per_step."
        )
