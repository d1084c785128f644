"""Learning from a data set, before any step in the environment."""

from typing import Any

from skillstack.core.errors import SkillstackError, located
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.objectives.task import Task
from skillstack.levels.part import Metrics
from skillstack.levels.recorded import Rows
from skillstack.training.source import Source

STRIDE = 50  # steps that each call stands for


def give_data(stack: Hierarchy, rows: Rows, is_new: bool) -> None:
    """To each level that can learn from them. is_new: unless the run resumes."""
    *upper, (name, bottom) = stack.levels.items()
    took = [
        not is_new or x.learner.read(rows, x.interface.action_steps)
        for _, x in upper
        if not x.frozen
    ]
    if bottom.frozen and not any(took):
        raise SkillstackError(
            "data would have no effect: they are for a bottom level that learns, or a "
            "route planner."
        )
    if not bottom.frozen:
        with located(f"levels.{name}"):
            needs_rewards = any(isinstance(each, Task) for each in bottom.objectives.values())
            if needs_rewards and not rows.has_rewards and bottom.model is None:
                raise SkillstackError("The data hold no rewards. Give env.reward=MODULE.FUNCTION.")
            bottom.take_data(rows, is_new)


class Offline:
    """A `Source` that adds nothing for its first `length` steps, and then is `online`.

    The learners make the updates of so many steps, on the data set in their replay.
    keeps_data: whether they go on learning from it afterwards.
    """

    def __init__(
        self, stack: Hierarchy, length: int, done: int, online: Source | None, keeps_data: bool
    ):
        self.stack, self.length, self.done, self.online = stack, length, done, online
        self.keeps_data = keeps_data

    @property
    def steps(self) -> int:
        return self.done + (self.online.steps if self.online else 0)

    def collect(self) -> int:
        if self.done < self.length or self.online is None:
            self.done += (steps := min(STRIDE, self.length - self.done))
            return steps
        for level in () if self.keeps_data else self.stack.levels.values():
            level.replay.recorded = None
        return self.online.collect()

    def check_finite(self) -> None:
        if self.online is not None:
            self.online.check_finite()

    def report(self, has_waited: bool) -> Metrics:
        return self.online.report(has_waited) if self.online else {}

    def training_state(self) -> dict[str, Any]:
        return self.online.training_state() if self.online else {"environment": {}, "carries": {}}

    def load_training_state(self, state: dict[str, Any]) -> bool:
        return self.online.load_training_state(state) if self.online else True
