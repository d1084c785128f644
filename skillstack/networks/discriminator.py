"""AMP's discriminator, and the terms of its loss."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from skillstack.core.spaces import one_hot
from skillstack.networks.blocks import plain_mlp
from skillstack.networks.normalizers import Normalizer


def classification_loss(real: Tensor, fake: Tensor) -> Tensor:
    """Binary cross-entropy from logits, with the two classes weighed equally."""
    return (F.softplus(-real).mean() + F.softplus(fake).mean()) / 2


def gradient_penalty(logits: Tensor, inputs: Tensor) -> Tensor:
    """The mean of |d logit / d input|², over every dimension of the input: equation 8 of the
    paper."""
    (gradient,) = torch.autograd.grad(logits.sum(), inputs, create_graph=True)
    return gradient.flatten(1).square().sum(-1).mean()


class Discriminator(nn.Module):
    """The logit that a window of frames is an expert's, under one of `labels` labels."""

    def __init__(self, frame_size: int, window: int, labels: int, width: int, depth: int):
        super().__init__()
        self.normalizer, self.labels = Normalizer(frame_size), labels
        self.network = plain_mlp(window * frame_size + labels, width, depth, 1, nn.ReLU)

    def forward(self, windows: Tensor, labels: Tensor) -> Tensor:
        """[..., window, frame_size] and [...] to [...]."""
        return self.of_normalised(self.normalizer(windows), labels)

    def of_normalised(self, windows: Tensor, labels: Tensor) -> Tensor:
        chosen = one_hot(labels, self.labels).float()
        return self.network(torch.cat([windows.flatten(-2), chosen], dim=-1))[..., 0]

    def weight_decays(self) -> tuple[Tensor, Tensor]:
        """The sum of squares of all weights, and of the last layer's."""
        sums = [each.weight.square().sum() for each in self.network if isinstance(each, nn.Linear)]
        return torch.stack(sums).sum(), sums[-1]
