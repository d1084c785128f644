"""Older samples of the policy, which keep a discriminator from forgetting them."""

import math
from typing import Any

import torch
from torch import Tensor

from skillstack.core.memory import check_fits
from skillstack.core.resumable import Resumable


class DiscriminatorReplay(Resumable):
    """A ring that admits all until it is full, and then each with `keep_probability`."""

    _windows: Tensor
    _labels: Tensor

    def __init__(self, capacity: int, keep_probability: float, shape: tuple[int, ...]):
        super().__init__()
        check_fits("The discriminator's replay", capacity * (4 * math.prod(shape) + 8))
        self.capacity, self.keep_probability, self.admitted = capacity, keep_probability, 0
        self.register_buffer("_windows", torch.empty(capacity, *shape), persistent=False)
        self.register_buffer("_labels", torch.empty(capacity, dtype=torch.long), persistent=False)

    def __len__(self) -> int:
        return min(self.admitted, self.capacity)

    def offer(self, windows: Tensor, labels: Tensor) -> None:
        has_room = torch.arange(len(windows)) < self.capacity - self.admitted
        lucky = torch.rand(len(windows)) < self.keep_probability
        kept = (has_room | lucky).nonzero()[-self.capacity :, 0].to(windows.device)
        slots = (self.admitted + torch.arange(len(kept), device=windows.device)) % self.capacity
        self._windows[slots], self._labels[slots] = windows[kept], labels[kept]
        self.admitted += len(kept)

    def sample(self, count: int) -> tuple[Tensor, Tensor]:
        slots = torch.randint(len(self), (count,), device=self._labels.device)
        return self._windows[slots], self._labels[slots]

    def training_state(self) -> dict[str, Any]:
        size = len(self)
        return {
            "admitted": self.admitted,
            "windows": self._windows[:size],
            "labels": self._labels[:size],
        }

    def load_training_state(self, state: dict[str, Any]) -> None:
        self.admitted = state["admitted"]
        self._windows[: len(self)], self._labels[: len(self)] = state["windows"], state["labels"]
