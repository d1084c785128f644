"""Option termination: when a level's command ends, and control goes back to the level above."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from skillstack.core.settings import Count, Fraction, Settings


@dataclass(frozen=True)
class Termination(Settings):
    """The end of an episode also ends a command, and so may an objective, as on reaching a goal."""

    control_interval: Count | None = None
    """Give control back after so many decisions."""
    termination_probability: Fraction = 0.0
    """Or with this probability after each."""

    @property
    def expected_decisions(self) -> float:
        """The mean number under one command: Σ_{k < interval} (1 - p)^k."""
        interval, chance = self.control_interval or math.inf, self.termination_probability
        return (1 - (1 - chance) ** interval) / chance if chance else interval

    def __call__(self, decisions: Tensor) -> Tensor:
        """decisions: how many each environment has made under its command, this one included."""
        ends = decisions >= (self.control_interval or math.inf)
        if chance := self.termination_probability:
            ends |= torch.rand(decisions.shape, device=decisions.device) < chance
        return ends
