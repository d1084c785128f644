"""State that a resumed run needs and a trained policy does not."""

from abc import ABC, abstractmethod
from typing import Any

from torch import nn


class Resumable(nn.Module, ABC):
    """A module with training state beside its weights: an optimiser, a replay, a counter.

    A checkpoint finds these anywhere inside a level, so learners and objectives write no code
    to be saved.
    """

    def __setattr__(self, name: str, value: Any) -> None:
        """Counters change at every step, and a module's own checks would take a tenth of that."""
        if type(value) is int and name in vars(self):
            vars(self)[name] = value
        else:
            super().__setattr__(name, value)

    @abstractmethod
    def training_state(self) -> dict[str, Any]:
        """Nested dictionaries with string keys, whose leaves are tensors or JSON values."""

    @abstractmethod
    def load_training_state(self, state: dict[str, Any]) -> None: ...


def training_state(root: nn.Module) -> dict[str, Any]:
    return {name: module.training_state() for name, module in _resumables(root).items()}


def load_training_state(root: nn.Module, state: dict[str, Any]) -> None:
    for name, module in _resumables(root).items():
        module.load_training_state(state[name])


def _resumables(root: nn.Module) -> dict[str, Resumable]:
    return {name: module for name, module in root.named_modules() if isinstance(module, Resumable)}
