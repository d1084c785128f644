"""What one part of a stack lets others use. Each part declares it, in `Part.shared`."""

from collections.abc import Callable
from typing import NamedTuple

from tensordict import TensorDict
from torch import Tensor

from skillstack.motion.reference import Reference
from skillstack.world_models.encoder import Encoder
from skillstack.world_models.representation import Representation
from skillstack.world_models.skill_model import SkillModel


class Shared(NamedTuple):
    """The owner saves and trains each of these. Others only call them."""

    # From an objective, for the level above:
    skill_model: SkillModel | None = None  # what the level's skills do, for a planner
    representation: Representation | None = None  # where skills are directions, for a compass
    goal_groups: tuple[str, ...] | None = None  # the groups that commands are values of
    reference: Reference | None = None  # the motions that it imitates, for `play`
    # From a learner, for the objectives of its own level:
    encoder: Encoder | None = None  # of observations, into its latent space
    # log pi(a|s) - log pi_old(a|s) of stored transitions, for importance sampling
    log_importance: Callable[[TensorDict], Tensor] | None = None
