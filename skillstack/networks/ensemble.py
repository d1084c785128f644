"""Several value networks, computed as one."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Ensemble(nn.Module):
    """`members` networks from [..., inputs] to a number each, [members, ...], or to `outputs`.

    Each has `depth` layers of Linear, LayerNorm and ReLU. The norm keeps values bounded for
    actions that were never tried (Ball et al. 2023).
    """

    def __init__(
        self, members: int, inputs: int, width: int, depth: int, outputs: int | None = None
    ):
        super().__init__()
        self.members, self.weights, self.biases = members, nn.ParameterList(), nn.ParameterList()
        self._outputs = () if outputs is None else (outputs,)
        for before, after in pairwise([inputs, *[width] * depth, outputs or 1]):
            bound = before**-0.5  # as in nn.Linear
            self.weights.append(torch.empty(members, before, after).uniform_(-bound, bound))
            self.biases.append(torch.empty(members, 1, after).uniform_(-bound, bound))

    def forward(self, inputs: Tensor) -> Tensor:
        features = inputs.flatten(0, -2).expand(self.members, -1, -1)
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            if layer:
                features = F.layer_norm(features, features.shape[-1:]).relu_()
            features = torch.baddbmm(bias, features, weight)
        return features.view(self.members, *inputs.shape[:-1], *self._outputs)
