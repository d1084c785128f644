"""One gradient step, with the checks that every loss needs."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from skillstack.core import distributed
from skillstack.core.compilation.tracing import is_tracing
from skillstack.core.finite_check import FiniteCheck
from skillstack.core.learning_rates import AdaptiveRate
from skillstack.core.resumable import Resumable
from skillstack.core.schedules import LearningRate, Scheduled
from skillstack.core.settings import Positive, checked

BETA1, BETA2 = 0.9, 0.999
KEYS = "step", "mean", "square"  # of a parameter's stored state


class Optimizer(Resumable):
    """Adam with clipping. Each of `groups` is parameters and a factor on the learning rate.

    It uses the functional form of PyTorch's fused Adam, whose kernel also clips, and skips a
    gradient that is not finite, with no wait for the device. A compiled update gets the equations
    instead, which the compiler merges with what comes before and after them.
    """

    _steps: Tensor  # that each parameter has taken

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
        self.register_buffer("_steps", torch.zeros(len(pairs)), persistent=False)
        for index, each in enumerate(self._trained):
            for moment in ("mean", "square"):
                self.register_buffer(f"_{moment}{index}", torch.zeros_like(each), persistent=False)

    @property
    def has_stepped(self) -> bool:
        return bool(self._steps.any())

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
        excess = (norm / self.max_gradient_norm).clamp(min=1)
        self._pending = dict(zip(used, gradients, strict=True)), excess
        return norm

    @torch.no_grad()
    def descend(self) -> None:
        (self._by_equations if is_tracing() else self._by_kernel)(*self._pending)

    def _by_kernel(self, gradients: dict[int, Tensor], excess: Tensor) -> None:
        steps = self._steps.unbind()
        for factor in dict.fromkeys(self._factors[index] for index in gradients):
            chosen = [index for index in gradients if self._factors[index] == factor]
            means, squares = zip(*map(self._moments, chosen), strict=True)
            adam(
                [self._trained[index] for index in chosen],
                [gradients[index] for index in chosen],
                list(means),
                list(squares),
                [],
                [steps[index] for index in chosen],
                fused=True,
                lr=self.learning_rate.value * factor,
                beta1=BETA1,
                beta2=BETA2,
                weight_decay=self.weight_decay,
                decoupled_weight_decay=self.weight_decay > 0,
                eps=self.epsilon,
                amsgrad=False,
                maximize=False,
                grad_scale=excess,
                found_inf=None if excess.is_cpu else self.finite_check.failed,
            )

    def _by_equations(self, gradients: dict[int, Tensor], excess: Tensor) -> None:
        fine = self.finite_check.failed == 0
        used = [index in gradients for index in range(len(self._trained))]
        self._steps += fine if all(used) else fine * self._steps.new_tensor(used)
        corrections = torch.stack([(1 - beta**self._steps).reciprocal() for beta in (BETA1, BETA2)])
        kept = excess.reciprocal()
        for index, unclipped in gradients.items():
            weights, (mean, square) = self._trained[index], self._moments(index)
            gradient, rate = kept * unclipped, self.learning_rate.value * self._factors[index]
            new_mean = BETA1 * mean + (1 - BETA1) * gradient
            new_square = BETA2 * square + (1 - BETA2) * gradient * gradient
            first, second = corrections[:, index]
            change = rate * first * new_mean / ((second * new_square).sqrt() + self.epsilon)
            decayed = weights * (1 - rate * self.weight_decay) if self.weight_decay else weights
            for old, new in ((weights, decayed - change), (mean, new_mean), (square, new_square)):
                old.copy_(torch.where(fine, new, old))

    def _moments(self, index: int) -> tuple[Any, Any]:
        return self._buffers[f"_mean{index}"], self._buffers[f"_square{index}"]

    def training_state(self) -> dict[str, Any]:
        """By the indices of the parameters that have had a gradient."""
        return {
            str(index): dict(zip(KEYS, (step.clone(), *self._moments(index)), strict=True))
            for index, step in enumerate(self._steps)
            if step
        }

    def load_training_state(self, state: dict[str, Any]) -> None:
        for index, step in enumerate(self._steps):
            stored = state.get(str(index))
            for key, own in zip(KEYS, (step, *self._moments(index)), strict=True):
                own.copy_(torch.zeros_like(own) if stored is None else stored[key].view_as(own))
