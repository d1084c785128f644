"""Three ways to compute for some of a batch's environments and leave the others as they were.

`take` gives the inputs for the computation, and `put` merges its results into the whole batch.
"""

from dataclasses import dataclass

import torch
from torch import Tensor


class Subset:
    """Every environment, at no cost."""

    def take(self, values: Tensor) -> Tensor:
        return values

    def put(self, old: Tensor, new: Tensor) -> Tensor:
        return new


EVERY = Subset()


@dataclass
class Indexed(Subset):
    """Computes for `indices` alone. Finding them in a mask waits for the device."""

    indices: Tensor

    def take(self, values: Tensor) -> Tensor:
        return values.index_select(0, self.indices.to(values.device))

    def put(self, old: Tensor, new: Tensor) -> Tensor:
        return old.index_copy(0, self.indices.to(old.device), new.to(old.dtype))


@dataclass
class Masked(Subset):
    """Computes for all, and keeps the results where `mask` is true. No shape depends on data."""

    mask: Tensor

    def put(self, old: Tensor, new: Tensor) -> Tensor:
        mask = self.mask.to(old.device)
        return torch.where(mask[(..., *[None] * (old.ndim - 1))], new, old)
