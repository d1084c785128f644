"""Coefficients that change as a level trains."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from torch import nn

from skillstack.core.errors import (
    SkillstackError,
    check_not_negative,
    check_numbers,
    check_positive,
)

# A constant, a function of the step, or a ramp {"start": ..., "end": ..., "steps": ...}. A ramp is
# linear, unless it has a "power" p: then it is end + (start - end) (1 - step / steps)^p.
Schedule: TypeAlias = float | Mapping[str, float] | Callable[[int], float]


class Scheduled(nn.Module):
    """A schedule's current `value`. The level that holds it moves it to the steps of its run."""

    def __init__(self, name: str, schedule: Schedule, check: Callable[..., None] = check_numbers):
        super().__init__()
        self._value_at: Callable[[int], float]
        if isinstance(schedule, Mapping):
            if schedule.keys() - {"power"} != {"start", "end", "steps"}:
                raise SkillstackError(
                    f"The schedule {name} takes start, end and steps, and perhaps a power, not "
                    f"{sorted(schedule)}."
                )
            start, end, steps = schedule["start"], schedule["end"], schedule["steps"]
            check(**{f"{name}.start": start, f"{name}.end": end})
            check_not_negative(**{f"{name}.steps": steps})  # `${steps}` may be 0
            check_positive(**{f"{name}.power": (power := schedule.get("power", 1))})

            def ramp(step: int) -> float:
                done = min(step / (steps or 1), 1)
                return start + (end - start) * (done if power == 1 else 1 - (1 - done) ** power)

            self._value_at = ramp
        elif callable(schedule):
            self._value_at = schedule
        else:
            check(**{name: schedule})
            self._value_at = lambda step: schedule
        self.move_to(0)

    def move_to(self, step: int) -> None:
        self.value = float(self._value_at(step))


class FirstSteps(nn.Module):
    """`lasts` for so many steps of a level's life, such as those that initialise a model.

    Unlike a schedule, it does not start again when another run goes on training the level.
    """

    def __init__(self, steps: float):
        super().__init__()
        self.steps = steps
        self.move_to(0)

    def move_to(self, age: int) -> None:
        self.lasts = age < self.steps
