"""The principal axes of a small covariance matrix."""

import torch
from torch import Tensor


def main_axes(covariance: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` largest variances, rising, and their axes as columns: [count], [size, count].

    `eigh` waits for a GPU, so call this when a model is fitted, and not for each reward.
    """
    variances, axes = torch.linalg.eigh(covariance)
    return variances[-count:].clamp(min=0), axes[:, -count:]
