"""The update-to-data ratio."""

import math
from numbers import Real
from typing import Any

from skillstack.core.errors import check_counts, check_not_negative
from skillstack.core.resumable import Resumable
from skillstack.core.schedules import Schedule, Scheduled


class Pace(Resumable):
    """`updates_per_step` for each environment step after the first `warmup_steps`."""

    def __init__(self, updates_per_step: Schedule, warmup_steps: int = 0):
        super().__init__()
        self._rate = Scheduled("updates_per_step", updates_per_step, check_not_negative)
        check_counts(0, warmup_steps=warmup_steps)
        self.updates_per_step, self.warmup_steps = updates_per_step, warmup_steps
        self.steps, self._fraction = 0, 0.0  # of an update, left over under a schedule

    def advance(self, steps: int) -> int:
        """Count `steps` more environment steps, and return the number of updates now due."""
        before, after = (max(self.steps + each - self.warmup_steps, 0) for each in (0, steps))
        self.steps += steps
        if isinstance(rate := self.updates_per_step, Real):  # a product gathers no rounding errors
            return math.floor(after * rate) - math.floor(before * rate)
        updates, self._fraction = divmod(self._fraction + (after - before) * self._rate.value, 1)
        return int(updates)

    def training_state(self) -> dict[str, Any]:
        return {"steps": self.steps, "fraction": self._fraction}

    def load_training_state(self, state: dict[str, Any]) -> None:
        self.steps, self._fraction = state["steps"], state.get("fraction", 0.0)  # not in format 1
