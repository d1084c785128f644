"""Which of a rollout's transitions an on-policy actor learns from."""

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core import distributed
from skillstack.core.errors import check_fractions
from skillstack.core.schedules import Schedule, Scheduled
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


class WorstGroup(Focus):
    """Those of the group whose mean discounted return is lowest (Rajeswaran et al. 2017).

    The critic still learns from all, or the others' returns would go stale.
    group: a one-hot observation group. others: the weight of the other transitions, against 1.
    """

    def __init__(self, interface: Interface, *, group: str = "task", others: Schedule = 0.0):
        super().__init__(interface)
        self.group, self.groups = group, interface.groups([group])
        self.others = Scheduled("others", others, check_fractions)

    def forward(self, rollout: TensorDict, returns: Tensor) -> tuple[Tensor, Metrics]:
        member = rollout["observation", self.group]
        totals, counts = distributed.mean(torch.stack([returns @ member, member.sum(0)]))
        lowest, worst = torch.where(counts > 0, totals / counts, torch.inf).min(0)
        weights = self.others.value + (1 - self.others.value) * member[:, worst]
        metrics = {"worst_group": worst.float(), "worst_return": lowest}
        return weights / distributed.mean(weights.mean()), metrics
