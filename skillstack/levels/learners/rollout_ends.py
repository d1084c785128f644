"""Imagined rollouts that go on from one update to the next."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from skillstack.core.groups import Groups, join
from skillstack.core.resumable import Resumable


class RolloutEnds(Resumable):
    """The last states of an update's `count` rollouts, for a `share` of the next to start from.

    Short rollouts from another policy's data show an actor little of where it goes itself. These
    follow it for 1 / (1 - share) rollouts on average, at no cost in gradients.
    """

    _states: Tensor
    _alive: Tensor  # the probability that the rollout has not terminated

    def __init__(self, groups: Mapping[str, int], count: int, share: float):
        super().__init__()
        self.groups, self.share = groups, share
        self.register_buffer("_states", torch.zeros(count, sum(groups.values())), persistent=False)
        self.register_buffer("_alive", torch.zeros(count), persistent=False)

    def mixed_into(self, real: Groups) -> Groups:
        goes_on = torch.rand_like(self._alive) < self.share * self._alive
        states = self._states.where(goes_on[:, None], join(real, self.groups))
        return dict(zip(self.groups, states.split([*self.groups.values()], -1), strict=True))

    @torch.no_grad()
    def keep(self, last: Groups, alive: Tensor) -> None:
        self._states.copy_(join(last, self.groups))
        self._alive.copy_(alive)

    def training_state(self) -> dict[str, Any]:
        return {"states": self._states, "alive": self._alive}

    def load_training_state(self, state: dict[str, Any]) -> None:
        self._states.copy_(state["states"])
        self._alive.copy_(state["alive"])
