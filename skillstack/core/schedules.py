"""Coefficients that change as a level trains."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from torch import nn

from skillstack.core.errors import SkillstackError, check_not_negative, check_numbers

# A constant, a linear ramp {"start": ..., "end": ..., "steps": ...}, or a function of the step.
Schedule: TypeAlias = float | Mapping[str, float] | Callable[[int], float]


class Scheduled(nn.Module):
    """A schedule's current `value`. The level that holds it moves it to its own age."""

    def __init__(self, name: str, schedule: Schedule, check: Callable[..., None] = check_numbers):
        super().__init__()
        self._value_at: Callable[[int], float]
        if isinstance(schedule, Mapping):
            if set(schedule) != {"start", "end", "steps"}:
                raise SkillstackError(
                    f"The schedule {name} takes start, end and steps, not {sorted(schedule)}."
                )
            start, end, steps = schedule["start"], schedule["end"], schedule["steps"]
            check(**{f"{name}.start": start, f"{name}.end": end})
            check_not_negative(**{f"{name}.steps": steps})  # `${steps}` may be 0
            self._value_at = lambda step: start + (end - start) * min(step / (steps or 1), 1)
        elif callable(schedule):
            self._value_at = schedule
        else:
            check(**{name: schedule})
            self._value_at = lambda step: schedule
        self.move_to(0)

    def move_to(self, step: int) -> None:
        self.value = float(self._value_at(step))
