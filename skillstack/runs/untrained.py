"""Telling users of levels that have learned nothing."""

from collections.abc import Iterator, Mapping

from skillstack.core.optimizer import Optimizer
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.learners.learner import Learner
from skillstack.levels.learners.ppo import PPO
from skillstack.levels.level import Level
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
        yield (
            f"levels.{name} is untrained: its learner made no update, as {cause}. Repeat the "
            "command with a larger steps=N."
        )


def within_warm_up(levels: Mapping[str, Level]) -> Iterator[str]:
    """For stored levels, whose optimisers' state may not have come with them."""
    for name, level in levels.items():
        if _is_warming_up(level):
            yield (
                f"levels.{name} is untrained: its {int(level.age):,} steps lay within its warm-up "
                f"of {_warmup_steps(level.learner):,}. Train it for longer first."
            )


def how_trained(level: Level) -> str:
    """A loaded level counts the steps of the run that it came from."""
    if level.age and not _is_warming_up(level):
        return f"trained for {int(level.age):,} steps"
    return "is untrained" if list(level.parameters()) else "needs no training"


def _is_warming_up(level: Level) -> bool:
    warmup = _warmup_steps(level.learner)
    return warmup > 0 and int(level.age) <= warmup


def _warmup_steps(learner: Learner) -> int:
    return sum(each.warmup_steps for each in learner.children() if isinstance(each, Pace))
