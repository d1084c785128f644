"""From stacked frames to a vector, with the random shifts of DrQ (Kostrikov et al. 2021)."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from skillstack.core.settings import Fraction, Settings, Size

LAST_SIDE = 4  # convolutions halve an image until it is no larger than this


class Image(NamedTuple):
    """The shape of a group of bytes before it is flattened. The oldest frame comes first."""

    frames: int
    channels: int
    height: int
    width: int


@dataclass(frozen=True)
class Vision(Settings):
    """How a part sees images."""

    channels: Size = 16
    """Of each convolution. They halve an image until it is 4 by 4."""
    size: Size = 32
    """Features for each image."""
    shift: Fraction = 0.05
    """Learners train on images moved by up to this share of a side. PPO's actor does not."""


def random_shift(images: Tensor, share: float) -> Tensor:
    """Move each of [count, channels, height, width] by up to `share` of a side. Edges repeat."""
    for axis in (2, 3):
        side = images.shape[axis]
        most = round(share * side)
        offsets = torch.randint(-most, most + 1, (len(images), 1), device=images.device)
        index = (torch.arange(side, device=images.device) + offsets).clamp(0, side - 1)
        index = index[:, None, :, None] if axis == 2 else index[:, None, None, :]
        images = images.gather(axis, index.expand(images.shape))
    return images


class ImageEncoder(nn.Module):
    """Bytes, [..., pixels], to features from -1 to 1, [..., size].

    It shifts images exactly when it is being trained on them: when gradients are on.
    """

    def __init__(self, image: Image, vision: Vision):
        super().__init__()
        self.shape = image.frames * image.channels, image.height, image.width
        self.shift = vision.shift
        layers: list[nn.Module] = []
        channels, height, width = self.shape
        while max(height, width) > LAST_SIDE:
            layers += [nn.Conv2d(channels, vision.channels, 3, stride=2, padding=1), nn.ReLU()]
            channels, height, width = vision.channels, (height + 1) // 2, (width + 1) // 2
        layers += [nn.Flatten(), nn.Linear(channels * height * width, vision.size)]
        for layer in layers:
            if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
                nn.init.orthogonal_(layer.weight, 2**0.5)
                nn.init.zeros_(layer.bias)
        self.network = nn.Sequential(*layers, nn.LayerNorm(vision.size), nn.Tanh())

    def forward(self, pixels: Tensor) -> Tensor:
        images = pixels.reshape(-1, *self.shape)
        if self.shift and torch.is_grad_enabled():
            images = random_shift(images, self.shift)
        features = self.network(images / 255 - 0.5)
        return features.reshape(*pixels.shape[:-1], features.shape[-1])
