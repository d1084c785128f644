"""Observations as named groups of tensors."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import torch
from torch import Tensor

# An observation: each named group as [..., the group's size].
Groups: TypeAlias = Mapping[str, Tensor]


def join(groups: Groups, names: Iterable[str]) -> Tensor:
    return torch.cat([groups[name] for name in names], dim=-1)
