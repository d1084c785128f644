"""The update-to-data ratio."""

import math
from typing import Annotated, Any, TypeAlias

from annotated_types import Le

from skillstack.core.resumable import Resumable
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.settings import Natural, NotNegative, checked

UpdatesPerStep: TypeAlias = Schedule[Annotated[NotNegative, Le(1_048_576)]]

LEARNER_GROUP = 8


class Pace(Resumable):
    """`updates_per_step` for each environment step after the first `warmup_steps`.

    group: it saves updates up until there are so many, which can then share one sample of replay.
    None waits for longer than a 1024th of the steps so far.
    """

    def __init__(self, updates_per_step: UpdatesPerStep, warmup_steps: int = 0, group: int = 1):
        super().__init__()
        self._rate = Scheduled(checked(UpdatesPerStep, "updates_per_step", updates_per_step))
        self.warmup_steps = checked(Natural, "warmup_steps", warmup_steps)
        self.steps, self._fraction = 0, 0.0  # of an update, left over under a schedule
        self._group, self._saved, self._waited = group, 0, 0

    def advance(self, steps: int) -> int:
        """Count `steps` more environment steps, and return the number of updates now due."""
        self._saved += self._earned(steps)
        self._waited += steps
        if self._saved < self._group and self._waited * 1024 < self.steps:
            return 0
        due, self._saved, self._waited = self._saved, 0, 0
        return due

    def _earned(self, steps: int) -> int:
        before, after = (max(self.steps + each - self.warmup_steps, 0) for each in (0, steps))
        self.steps += steps
        if isinstance(rate := self._rate.schedule, float):  # a product gathers no rounding errors
            return math.floor(after * rate) - math.floor(before * rate)
        updates, self._fraction = divmod(self._fraction + (after - before) * self._rate.value, 1)
        return int(updates)

    def planned(self, steps: int) -> float:
        """About how many updates a run of `steps` makes."""
        rate, total = Scheduled(self._rate.schedule), 0.0
        for percent in range(100):
            rate.move_to(step := steps * percent // 100)
            total += (step >= self.warmup_steps) * rate.value * steps / 100
        return total

    def training_state(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "fraction": self._fraction,
            "saved": self._saved,
            "waited": self._waited,
        }

    def load_training_state(self, state: dict[str, Any]) -> None:
        self.steps, self._fraction = state["steps"], state.get("fraction", 0.0)  # not in format 1
        self._saved, self._waited = state.get("saved", 0), state.get("waited", 0)  # nor in 2
