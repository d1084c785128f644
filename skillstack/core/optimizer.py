"""One gradient step, with the checks that every loss needs."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from skillstack.core import distributed
from skillstack.core.finite_check import FiniteCheck
from skillstack.core.learning_rates import AdaptiveRate
from skillstack.core.resumable import Resumable
from skillstack.core.schedules import LearningRate, Scheduled
from skillstack.core.settings import Positive, checked


class Optimizer(Resumable):
    """Adam with clipping. Each of `groups` is parameters and a factor on the learning rate.

    It uses the functional form of PyTorch's fused Adam, whose kernel also clips, and skips a
    gradient that is not finite, with no wait for the device. Calling that private kernel directly
    would save at most 3% of a run.
    """

    def __init__(
        self,
        name: str,
        groups: Iterable[tuple[Iterable[nn.Parameter], float]],
        learning_rate: LearningRate | AdaptiveRate,
        max_gradient_norm: float = 20.0,
        epsilon: float = 1e-8,
        *,
        weight_decay: float = 0.0,
    ):
        super().__init__()
        self.max_gradient_norm = checked(Positive, "max_gradient_norm", max_gradient_norm)
        self.epsilon = epsilon
        self.weight_decay = weight_decay  # decoupled, as in AdamW
        self.learning_rate = (
            learning_rate
            if isinstance(learning_rate, AdaptiveRate)
            else Scheduled(checked(LearningRate, "learning_rate", learning_rate))
        )
        self.finite_check = FiniteCheck(
            f"The gradient of the {name} is not finite. Try a lower learning rate."
        )
        pairs = [(each, factor) for parameters, factor in groups for each in parameters]
        self._trained, self._factors = [each for each, _ in pairs], [x for _, x in pairs]
        self._moments: dict[int, dict[str, Tensor]] = {}  # by index, from its first gradient on
        self._gradients: dict[int, Tensor] = {}

    @property
    def has_stepped(self) -> bool:
        return bool(self._moments)

    def step(self, loss: Tensor) -> Tensor:
        """Descend `loss` in these parameters alone, and return the gradient's norm."""
        norm = self.backward(loss)
        self.descend()
        return norm

    def backward(self, loss: Tensor) -> Tensor:
        """The first half of `step`, which changes no weight."""
        found = torch.autograd.grad(loss, self._trained, allow_unused=True)
        # The kernel reads plain memory, and writes the clipped gradients back to it.
        used = {index: each.contiguous() for index, each in enumerate(found) if each is not None}
        gradients = distributed.mean_of_each(list(used.values()))
        norm = nn.utils.get_total_norm(gradients)
        self.finite_check.require_finite(norm)
        self._gradients = dict(zip(used, gradients, strict=True))
        self._excess = (norm / self.max_gradient_norm).clamp(min=1)
        return norm

    def descend(self) -> None:
        for index in self._gradients.keys() - self._moments.keys():
            zeros = torch.zeros_like(self._trained[index])
            self._moments[index] = {"step": zeros.sum(), "mean": zeros, "square": zeros.clone()}
        for factor in dict.fromkeys(self._factors[index] for index in self._gradients):
            chosen = [index for index in self._gradients if self._factors[index] == factor]
            steps, means, squares = (
                [self._moments[index][key] for index in chosen]
                for key in ("step", "mean", "square")
            )
            with torch.no_grad():
                adam(
                    [self._trained[index] for index in chosen],
                    [self._gradients[index] for index in chosen],
                    means,
                    squares,
                    [],
                    steps,
                    fused=True,
                    lr=self.learning_rate.value * factor,
                    beta1=0.9,
                    beta2=0.999,
                    weight_decay=self.weight_decay,
                    decoupled_weight_decay=self.weight_decay > 0,
                    eps=self.epsilon,
                    amsgrad=False,
                    maximize=False,
                    grad_scale=self._excess,
                    found_inf=None if self._excess.is_cpu else self.finite_check.failed,
                )

    def training_state(self) -> dict[str, Any]:
        return {str(index): self._moments[index] for index in sorted(self._moments)}

    def load_training_state(self, state: dict[str, Any]) -> None:
        device = self.finite_check.failed.device
        self._moments = {
            int(index): {key: value.to(device, copy=True) for key, value in moments.items()}
            for index, moments in state.items()
        }
