"""What a regulariser is given, and how a learner holds several."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import located
from skillstack.core.groups import Groups
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.settings import NotNegative, Settings, takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.part import Metrics, build_part


@dataclass
class Actions:
    """A policy's mean actions on `rows`, with gradients: [batch, size], from about -1 to 1.

    For discrete actions they are the probabilities.
    """

    rows: TensorDict
    # Had the transitions' observations and commands been these.
    at: Callable[[Groups, Tensor], Tensor]
    # At each transition's next observation, under the same command.
    following: Callable[[], Tensor]

    @cached_property
    def now(self) -> Tensor:
        return self.at(self.rows["observation"], self.rows["command"])

    @classmethod
    def memoryless(cls, batch: TensorDict, at: Callable[[Groups, Tensor], Tensor]) -> "Actions":
        return cls(batch, at, lambda: at(batch["next_observation"], batch["command"]))


@dataclass(frozen=True)
class Weighted(Settings):
    weight: Schedule[NotNegative] = 1.0


@dataclass(frozen=True)
class LightlyWeighted(Weighted):
    weight: Schedule[NotNegative] = 0.1


class Regularizer(nn.Module, ABC):
    """Adds `weight` * `loss` to the actor's. `interface` has only the actor's groups."""

    @takes_settings
    def __init__(self, interface: Interface, settings: Weighted):
        super().__init__()
        self.weight = Scheduled(settings.weight)

    @abstractmethod
    def loss(self, actions: Actions) -> Tensor:
        """One number for the batch."""


RegularizerMakers: TypeAlias = Mapping[str, Callable[[Interface], Regularizer]]


@dataclass(frozen=True)
class Regularized(Settings):
    regularizers: RegularizerMakers | None = None
    """Add one with +regularizer@levels.NAME.learner.regularizers.KEY=NAME."""


class Regularizers(nn.Module):
    def __init__(self, makers: RegularizerMakers | None, interface: Interface):
        super().__init__()
        with located("regularizers"):
            built = {
                name: build_part(name, make, interface) for name, make in (makers or {}).items()
            }
        self.names, self.members = list(built), nn.ModuleList(built.values())

    def __len__(self) -> int:
        return len(self.names)

    def add_to(self, loss: Tensor, actions: Actions) -> tuple[Tensor, Metrics]:
        """`loss` with every regulariser's, and each of those before its weight."""
        metrics = {}
        for name, member in zip(self.names, self.members, strict=True):
            assert isinstance(member, Regularizer)
            value = member.loss(actions)
            loss, metrics[f"{name}_loss"] = loss + member.weight.value * value, value.detach()
        return loss, metrics
