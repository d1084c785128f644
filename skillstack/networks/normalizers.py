"""Running statistics. They change only in `update`, never by being used."""

from typing import Any

import torch
from torch import Tensor, nn

from skillstack.core import distributed


class Normalizer(nn.Module):
    """Standardises each dimension of vectors, whatever its unit.

    The statistics cover all that was seen, or with `rate` above 0 forget at that rate an update.
    """

    mean: Tensor
    variance: Tensor
    count: Tensor
    std: Tensor

    def __init__(self, size: int, rate: float = 0.0):
        super().__init__()
        self.rate = rate
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))
        self.register_buffer("count", torch.zeros((), dtype=torch.long))
        self.register_buffer("std", torch.ones(size), persistent=False)
        self.register_load_state_dict_post_hook(Normalizer._derive_std)

    @torch.no_grad()
    def update(self, values: Tensor) -> None:
        count, mean, variance = distributed.moments(values.reshape(-1, len(self.mean)))
        self.count += count
        share = (count / self.count).clamp(min=self.rate)
        between = share * (1 - share) * (mean - self.mean).square()
        self.variance.lerp_(variance, share).add_(between)
        self.mean.lerp_(mean, share)
        self._derive_std()

    def set_entry(self, index: int, mean: Tensor, variance: Tensor) -> None:
        self.mean[index], self.variance[index] = mean, variance
        self._derive_std()

    def _derive_std(self, *_: Any) -> None:
        # The floor is relative so that rounding in a constant dimension is not taken for a signal.
        self.std.copy_(self.variance.sqrt() + 1e-6 * self.mean.abs() + 1e-12)

    def forward(self, values: Tensor) -> Tensor:
        """For inputs: a dimension that has hardly varied must not blow up when it first does."""
        return self.standardize(values).clamp(-10, 10)

    def standardize(self, values: Tensor) -> Tensor:
        """For targets, which clipping would bias wherever large values are rare."""
        return (values - self.mean) / self.std

    def restore(self, standardised: Tensor) -> Tensor:
        return standardised * self.std + self.mean


class RunningScale(nn.Module):
    """The running distance from the 5th to the 95th percentile, at least 1."""

    value: Tensor

    def __init__(self, rate: float):
        super().__init__()
        self.rate = rate
        self.register_buffer("value", torch.ones(()))

    @torch.no_grad()
    def update(self, values: Tensor) -> None:
        # `quantile` would wait for the device, to check its levels.
        ordered = distributed.joined(values).sort().values
        low, high = (ordered[round(level * (len(ordered) - 1))] for level in (0.05, 0.95))
        self.value.lerp_((high - low).clamp(min=1), self.rate)
