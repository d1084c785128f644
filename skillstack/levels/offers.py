"""What one part of a stack lets others use. Its owner saves and trains each of these."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tensordict import TensorDict
from torch import Tensor

from skillstack.levels.motion_task import MotionTask
from skillstack.world_models.encoder import Encoder
from skillstack.world_models.representation import Representation
from skillstack.world_models.skill_model import SkillModel


class ObjectiveOffer(NamedTuple):
    """What an objective knows of its level's commands and episodes."""

    skill_model: SkillModel | None = None  # what the skills do, for a planner above
    representation: Representation | None = None  # where skills are directions
    goal_groups: tuple[str, ...] = ()  # the groups that commands are values of
    motion_task: MotionTask | None = None  # the clips that it imitates

    @classmethod
    def of_all(cls, offers: Iterable["ObjectiveOffer"]) -> "ObjectiveOffer":
        """Each field from the first that has it."""
        columns = zip(*offers, cls(), strict=True)
        return cls._make(next(filter(None, each), each[-1]) for each in columns)


class LearnerOffer(NamedTuple):
    """What a learner tells the objectives of its own level."""

    off_policy: bool = True  # whether it can learn from relabelled transitions
    mirrors_replay: bool = False  # whether it learns from mirror images of transitions
    encoder: Encoder | None = None  # of observations, into its latent space
    # log π(a|s) - log π_old(a|s) of stored transitions, for importance sampling
    log_importance: Callable[[TensorDict], Tensor] | None = None


class LevelBelow(NamedTuple):
    """What a level is told of the one whose commands are its actions."""

    decisions: float  # how many that one is expected to make under each
    frozen: bool
    offer: ObjectiveOffer
