"""Regression as classification over bins that are evenly spaced in symlog."""

import torch
from torch import Tensor, nn
from torchrl.modules.functional import symexp, symlog


class TwoHot(nn.Module):
    """`bins` bins from -`limit` to `limit` in symlog: values up to e^limit - 1 in size."""

    support: Tensor

    def __init__(self, bins: int, limit: float):
        super().__init__()
        self.bins, self.limit = bins, limit
        self.register_buffer("support", torch.linspace(-limit, limit, bins), persistent=False)

    def decode(self, logits: Tensor) -> Tensor:
        """[..., bins] to [...]."""
        return symexp(logits.softmax(-1) @ self.support)

    def loss(self, logits: Tensor, target: Tensor) -> Tensor:
        """Cross-entropy with the two bins around `target`: [..., bins] and [...] to [...]."""
        spacing = 2 * self.limit / (self.bins - 1)
        distance = symlog(target).clamp(-self.limit, self.limit)[..., None] - self.support
        weights = (1 - distance.abs() / spacing).clamp(min=0)
        return -(weights * logits.log_softmax(-1)).sum(-1)
