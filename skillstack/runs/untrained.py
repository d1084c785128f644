"""Warnings of levels that have learned nothing."""

from collections.abc import Iterator

from skillstack.core.optimizer import Optimizer
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.learners.learner import Learner
from skillstack.levels.learners.ppo import PPO
from skillstack.levels.pace import Pace


def never_updated(stack: Hierarchy) -> Iterator[str]:
    """A short trial run would otherwise look like one that has failed to learn."""
    for name, level in stack.levels.items():
        learner = level.learner
        optimizers = [each for each in learner.modules() if isinstance(each, Optimizer)]
        if level.frozen or not optimizers or any(each.has_stepped for each in optimizers):
            continue
        cause = "none has come due"
        if warmup := _warmup_steps(learner):
            cause = f"it makes none in its first {warmup} steps (warmup_steps)"
        if isinstance(learner, PPO):
            cause = f"it waits for {learner.updates.rollout_size} decisions (rollout_size)"
        yield f"levels.{name} is untrained: its learner made no update, as {cause}. Raise steps."


def frozen_untrained(stack: Hierarchy) -> Iterator[str]:
    for name, level in stack.levels.items():
        age, warmup = int(level.age), _warmup_steps(level.learner)
        if level.frozen and warmup and age <= warmup:
            yield (
                f"levels.{name} is frozen, but untrained: its {age:,} steps lay within its warm-up "
                f"of {warmup:,}. Train it for longer first."
            )


def _warmup_steps(learner: Learner) -> int:
    return sum(each.warmup_steps for each in learner.children() if isinstance(each, Pace))
