"""Conditioning for action policy smoothness (Mysore et al. 2021)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError, check_keys
from skillstack.core.groups import join
from skillstack.core.settings import NotNegative, takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.learners.regularizers.regularizer import (
    Actions,
    LightlyWeighted,
    Regularizer,
)


class TemporalSmoothness(Regularizer):
    """The distance between the actions of one step and the next.

    An episode's first action has none before it, and no action follows its last.
    """

    @takes_settings
    def __init__(self, interface: Interface, settings: LightlyWeighted):
        super().__init__(interface, settings)

    def loss(self, actions: Actions) -> Tensor:
        goes_on = ~(actions.rows["terminated"] | actions.rows["truncated"])
        distance = (actions.following() - actions.now).norm(dim=-1)
        return (distance * goes_on).sum() / goes_on.sum().clamp(min=1)


@dataclass(frozen=True)
class SpatialSettings(LightlyWeighted):
    noise: NotNegative = 0.1
    """In standard deviations of each dimension of the observation."""
    sensitivity: Mapping[str, NotNegative | Sequence[NotNegative]] | None = None
    """Factors on it, for a group or for each dimension: {body: [1, 1, 5], goal: 0}."""


class SpatialSmoothness(Regularizer):
    """The distance between the actions for an observation with and without noise.

    A dimension's noise is its standard deviation in the batch, times `noise`, times its
    `sensitivity`: for each group a number or one for each dimension, and by default 1.
    """

    _noise: Tensor

    @takes_settings
    def __init__(self, interface: Interface, settings: SpatialSettings):
        super().__init__(interface, settings)
        self.groups, sensitivity = interface.vectors(None), settings.sensitivity or {}
        check_keys("sensitivity.", sensitivity, self.groups)
        entries: list[float] = []
        for name, size in self.groups.items():
            given = sensitivity.get(name, 1.0)
            values = list(given) if isinstance(given, Sequence) else [given] * size
            if len(values) != size:
                raise SkillstackError(f"sensitivity.{name} has {len(values)} entries, not {size}.")
            entries += values
        self.register_buffer("_noise", settings.noise * torch.tensor(entries), persistent=False)

    def loss(self, actions: Actions) -> Tensor:
        clean = join(actions.rows["observation"], self.groups)
        noisy = clean + self._noise * clean.std(0, correction=0) * torch.randn_like(clean)
        groups = dict(zip(self.groups, noisy.split(list(self.groups.values()), -1), strict=True))
        observation = {**actions.rows["observation"], **groups}
        return (actions.at(observation, actions.rows["command"]) - actions.now).norm(dim=-1).mean()
