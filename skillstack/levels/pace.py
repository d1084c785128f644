"""The update-to-data ratio."""

import math
from typing import Any

from skillstack.core.errors import check_counts, check_not_negative
from skillstack.core.resumable import Resumable


class Pace(Resumable):
    """`updates_per_step` for each environment step after the first `warmup_steps`."""

    def __init__(self, updates_per_step: float, warmup_steps: int = 0):
        super().__init__()
        check_not_negative(updates_per_step=updates_per_step)
        check_counts(0, warmup_steps=warmup_steps)
        self.updates_per_step, self.warmup_steps = updates_per_step, warmup_steps
        self.steps = 0

    def advance(self, steps: int) -> int:
        """Count `steps` more environment steps, and return the number of updates now due."""
        before = self._updates_due()
        self.steps += steps
        return self._updates_due() - before

    def _updates_due(self) -> int:
        return math.floor(max(self.steps - self.warmup_steps, 0) * self.updates_per_step)

    def training_state(self) -> dict[str, Any]:
        return {"steps": self.steps}

    def load_training_state(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
