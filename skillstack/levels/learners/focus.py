"""Which of a rollout's transitions an on-policy actor learns from."""

from dataclasses import dataclass

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core import distributed
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.settings import Fraction, Settings, takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.part import Metrics


class Focus(nn.Module):
    """All of them, equally."""

    def __init__(self, interface: Interface):
        super().__init__()
        self.groups: dict[str, int] = {}  # the observation groups that it reads

    def forward(self, rollout: TensorDict, returns: Tensor) -> tuple[Tensor, Metrics]:
        """A weight for each transition, with a mean of 1."""
        return torch.ones_like(returns), {}


@dataclass(frozen=True)
class WorstGroupSettings(Settings):
    group: str = "task"
    """A one-hot observation group."""
    others: Schedule[Fraction] = 0.0
    """The weight of the other groups' transitions, against 1 for the worst's."""


class WorstGroup(Focus):
    """Those of the group whose mean discounted return is lowest (Rajeswaran et al. 2017).

    The critic still learns from all, or the others' returns would go stale.
    """

    @takes_settings
    def __init__(self, interface: Interface, settings: WorstGroupSettings):
        super().__init__(interface)
        self.group, self.groups = settings.group, interface.groups([settings.group])
        self.others = Scheduled(settings.others)

    def forward(self, rollout: TensorDict, returns: Tensor) -> tuple[Tensor, Metrics]:
        member = rollout["observation", self.group]
        totals, counts = distributed.mean(torch.stack([returns @ member, member.sum(0)]))
        lowest, worst = torch.where(counts > 0, totals / counts, torch.inf).min(0)
        weights = self.others.value + (1 - self.others.value) * member[:, worst]
        metrics = {"worst_group": worst.float(), "worst_return": lowest}
        return weights / distributed.mean(weights.mean()), metrics
