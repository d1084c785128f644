"""Observations as named groups of tensors."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

import torch
from torch import Tensor

# An observation: each named group as [..., the group's size].
Groups: TypeAlias = Mapping[str, Tensor]


class Mirrors(NamedTuple):
    """The matrices by which a left-right reflection acts. A lopsided body has none."""

    groups: Groups  # without any group that has no mirror image of its own
    action: Tensor | None


def join(groups: Groups, names: Iterable[str]) -> Tensor:
    return torch.cat([groups[name] for name in names], dim=-1)
