"""One gradient step, with the checks that every loss needs."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from skillstack import ranks
from skillstack.errors import SkillstackError, check_not_negative, check_positive
from skillstack.networks.learning_rates import AdaptiveRate
from skillstack.resumable import Resumable
from skillstack.schedules import Schedule, Scheduled


class Optimizer(Resumable):
    """Adam with clipping. Each of `groups` is parameters and a factor on the learning rate."""

    def __init__(
        self,
        name: str,
        groups: Iterable[tuple[Iterable[nn.Parameter], float]],
        learning_rate: Schedule | AdaptiveRate,
        max_gradient_norm: float = 20.0,
        epsilon: float = 1e-8,
    ):
        super().__init__()
        check_positive(max_gradient_norm=max_gradient_norm)
        self.name, self.max_gradient_norm = name, max_gradient_norm
        self.learning_rate = (
            learning_rate
            if isinstance(learning_rate, AdaptiveRate)
            else Scheduled("learning_rate", learning_rate, check_not_negative)
        )
        self._adam = torch.optim.Adam(
            [{"params": list(parameters), "factor": factor} for parameters, factor in groups],
            eps=epsilon,
            fused=True,
        )
        self._trained = [each for group in self._adam.param_groups for each in group["params"]]

    def step(self, loss: Tensor) -> Tensor:
        """Descend `loss` in these parameters alone, and return the gradient's norm."""
        norm = self.backward(loss)
        self.descend()
        return norm

    def backward(self, loss: Tensor) -> Tensor:
        """The first half of `step`, which changes no weight."""
        self._adam.zero_grad()
        loss.backward(inputs=self._trained)
        ranks.average_gradients(self._trained)
        norm = nn.utils.clip_grad_norm_(self._trained, self.max_gradient_norm)
        if not norm.isfinite():
            raise SkillstackError(
                f"The gradient of the {self.name} is not finite. Try a lower learning rate."
            )
        return norm

    def descend(self) -> None:
        for group in self._adam.param_groups:
            group["lr"] = self.learning_rate.value * group["factor"]
        self._adam.step()

    def training_state(self) -> dict[str, Any]:
        return {str(index): moments for index, moments in self._adam.state_dict()["state"].items()}

    def load_training_state(self, state: dict[str, Any]) -> None:
        moments = {int(index): each for index, each in state.items()}
        self._adam.load_state_dict({**self._adam.state_dict(), "state": moments})
