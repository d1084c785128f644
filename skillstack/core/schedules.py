"""Coefficients that change as a level trains."""

from collections.abc import Callable, Mapping
from typing import Annotated, Generic, NotRequired, TypeAlias, TypeVar

from annotated_types import Le
from torch import nn
from typing_extensions import TypedDict  # as pydantic requires before Python 3.12

from skillstack.core.settings import NotNegative, Positive

Value = TypeVar("Value")


class Ramp(TypedDict, Generic[Value]):
    """end + (start - end) (1 - step / steps)^power, which by default is linear."""

    start: Value
    end: Value
    steps: NotNegative  # `${steps}` may be 0
    power: NotRequired[Positive]


# A constant, a ramp, or a function of the step.
Schedule: TypeAlias = Value | Ramp[Value] | Callable[[int], float]
LearningRate: TypeAlias = Schedule[Annotated[NotNegative, Le(1_000_000)]]


class Scheduled(nn.Module):
    """A schedule's current `value`. The level that holds it moves it to the steps of its run."""

    def __init__(self, schedule: Schedule[float]):
        super().__init__()
        self.schedule, self.changes = schedule, not isinstance(schedule, int | float)
        self.move_to(0)

    def move_to(self, step: int) -> None:
        schedule = self.schedule
        if isinstance(schedule, Mapping):
            start, end, power = schedule["start"], schedule["end"], schedule.get("power", 1)
            done = min(step / (schedule["steps"] or 1), 1)
            self.value = start + (end - start) * (done if power == 1 else 1 - (1 - done) ** power)
        else:
            self.value = float(schedule(step) if callable(schedule) else schedule)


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
