"""What a level needs from each of its objectives."""

from abc import ABC, abstractmethod

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.levels.part import Part
from skillstack.levels.replay import Replay
from skillstack.networks.blocks import Groups
from skillstack.world_models.skill_model import SkillModel


class Objective(Part, ABC):
    """Says what rows are worth. A level's reward is the sum of its objectives'."""

    # The model of what the level's commands do, if there is one, for a planner above to borrow.
    skill_model: SkillModel | None

    @abstractmethod
    def reward(self, rows: TensorDict) -> Tensor:
        """A reward for each row. It changes neither the rows nor the objective."""

    def relabel(self, windows: TensorDict, replay: Replay) -> Tensor:
        """The commands to learn sampled windows under, off policy: [length, count, size]."""
        return windows["command"]

    def releases(self, rows: TensorDict) -> Tensor:
        """Whether each decision, just made, hands control back to the level above."""
        return torch.zeros_like(rows["terminated"])

    def summarize(self, first: Groups, last: Groups, commands: Tensor) -> dict[str, float]:
        """Figures from the first and last observations of episodes that each held one command."""
        return {}

    def concern(self) -> str | None:
        """What the user should be warned of now, if anything."""
        return None
