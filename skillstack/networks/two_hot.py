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
        return symexp((logits.softmax(-1) * self.support).sum(-1))

    def loss(self, logits: Tensor, target: Tensor) -> Tensor:
        """Cross-entropy with the two bins around `target`: [..., bins] and [...] to [...]."""
        spacing = 2 * self.limit / (self.bins - 1)
        place = (symlog(target).clamp(-self.limit, self.limit) + self.limit) / spacing
        lower = place.long().clamp(0, self.bins - 2)
        pair = torch.stack([lower, lower + 1], dim=-1).expand(*logits.shape[:-1], 2)
        below, above = logits.log_softmax(-1).gather(-1, pair).unbind(-1)
        return -below.lerp(above, place - lower)
