"""The largest eigenvalues of a small covariance matrix, with no wait for a GPU."""

import torch
from torch import Tensor


def main_axes(covariance: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` largest variances, rising, and their axes as columns: [count], [size, count]."""
    if not covariance.is_cpu:  # where `eigh` would read its status back
        return main_axes_by_powers(covariance, count)
    variances, axes = torch.linalg.eigh(covariance)
    return variances[-count:].clamp(min=0), axes[:, -count:]


def main_axes_by_powers(covariance: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """A matrix to the power of 32³ has only its main axis left. Project that out, and repeat."""
    identity = torch.eye(len(covariance), dtype=torch.double, device=covariance.device)
    # The shift ranks an axis with no variance above those that have been projected out.
    rest = covariance.double() + (1e-6 * covariance.trace() + 1e-30) * identity
    found: list[Tensor] = []
    for _ in range(count):
        power = rest
        for _ in range(3):
            power = torch.linalg.matrix_power(power / power.trace(), 32)
        axis = power.index_select(1, power.diagonal().argmax()[None])
        found.insert(0, axis := axis / axis.norm())
        without = identity - axis @ axis.T
        rest = without @ rest @ without
    axes = torch.cat(found, 1).to(covariance.dtype)
    return (axes * (covariance @ axes)).sum(0).clamp(min=0), axes
