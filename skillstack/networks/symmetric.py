"""A network that is mirror-symmetric by construction (Abdolhosseini et al. 2019, NET)."""

import torch
from torch import Tensor, nn


class Symmetric(nn.Module):
    """g(x) = (f(x) + N f(M x)) / 2, so that g(M x) = N g(x). While N is 0, g is only f / 2."""

    input_mirror: Tensor  # M
    output_mirror: Tensor  # N

    def __init__(self, network: nn.Module, inputs: int, outputs: int):
        super().__init__()
        self.network = network
        self.register_buffer("input_mirror", torch.zeros(inputs, inputs))
        self.register_buffer("output_mirror", torch.zeros(outputs, outputs))

    def forward(self, inputs: Tensor) -> Tensor:
        direct, mirrored = self.network(torch.stack([inputs, inputs @ self.input_mirror.T]))
        return (direct + mirrored @ self.output_mirror.T) / 2
