"""A network that stretches no distance."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class SpectralLinear(nn.Linear):
    """A layer whose weight is divided by its largest singular value (Miyato et al. 2018).

    PyTorch's `spectral_norm` changes its estimate in each forward pass, as a reward must not.
    """

    axis: Tensor  # the estimate of the first right singular vector

    def __init__(self, inputs: int, outputs: int):
        super().__init__(inputs, outputs)
        nn.init.orthogonal_(self.weight)
        self.register_buffer("axis", F.normalize(self.weight.detach()[0], dim=0))

    @torch.no_grad()
    def estimate_norm(self, iterations: int = 3) -> None:
        """By power iteration."""
        for _ in range(iterations):
            self.axis = F.normalize(self.weight.T @ (self.weight @ self.axis), dim=0)

    def forward(self, values: Tensor) -> Tensor:
        return F.linear(values, self.weight / (self.weight @ self.axis).norm(), self.bias)


class LipschitzMLP(nn.Sequential):
    """‖f(x) - f(y)‖ ≤ ‖x - y‖, so long as `estimate_norms` follows each gradient step."""

    def __init__(self, inputs: int, width: int, depth: int, outputs: int):
        layers: list[nn.Module] = []
        for before, after in pairwise([inputs, *[width] * depth]):
            layers += [SpectralLinear(before, after), nn.ReLU()]
        super().__init__(*layers, SpectralLinear(width, outputs))

    def estimate_norms(self) -> None:
        for layer in self:
            if isinstance(layer, SpectralLinear):
                layer.estimate_norm()
