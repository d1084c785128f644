"""Conditioning for action policy smoothness (Mysore et al. 2021)."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError, check_keys, check_not_negative
from skillstack.core.groups import join
from skillstack.core.schedules import Schedule
from skillstack.levels.interface import Interface
from skillstack.levels.learners.regularizers.regularizer import Actions, Regularizer


class TemporalSmoothness(Regularizer):
    """The distance between the actions of one step and the next.

    An episode's first action has none before it, and no action follows its last.
    """

    def __init__(self, interface: Interface, *, weight: Schedule = 0.1):
        super().__init__(interface, weight=weight)

    def loss(self, actions: Actions) -> Tensor:
        goes_on = ~(actions.rows["terminated"] | actions.rows["truncated"])
        distance = (actions.following() - actions.now).norm(dim=-1)
        return (distance * goes_on).sum() / goes_on.sum().clamp(min=1)


class SpatialSmoothness(Regularizer):
    """The distance between the actions for an observation with and without noise.

    A dimension's noise is its standard deviation in the batch, times `noise`, times its
    `sensitivity`: for each group a number or one for each dimension, and by default 1.
    """

    _noise: Tensor

    def __init__(
        self,
        interface: Interface,
        *,
        weight: Schedule = 0.1,
        noise: float = 0.1,
        sensitivity: Mapping[str, float | Sequence[float]] | None = None,
    ):
        super().__init__(interface, weight=weight)
        check_not_negative(noise=noise)
        self.groups, sensitivity = interface.vectors(None), sensitivity or {}
        check_keys("sensitivity.", sensitivity, self.groups)
        entries: list[float] = []
        for name, size in self.groups.items():
            given = sensitivity.get(name, 1.0)
            values = list(given) if isinstance(given, Sequence) else [given] * size
            check_not_negative(**{f"sensitivity.{name}[{i}]": x for i, x in enumerate(values)})
            if len(values) != size:
                raise SkillstackError(f"sensitivity.{name} has {len(values)} entries, not {size}.")
            entries += values
        self.register_buffer("_noise", noise * torch.tensor(entries), persistent=False)

    def loss(self, actions: Actions) -> Tensor:
        clean = join(actions.rows["observation"], self.groups)
        noisy = clean + self._noise * clean.std(0, correction=0) * torch.randn_like(clean)
        groups = dict(zip(self.groups, noisy.split(list(self.groups.values()), -1), strict=True))
        observation = {**actions.rows["observation"], **groups}
        return (actions.at(observation, actions.rows["command"]) - actions.now).norm(dim=-1).mean()
