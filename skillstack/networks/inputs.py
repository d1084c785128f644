"""What a network is given of an observation."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from skillstack.networks.blocks import Groups, join
from skillstack.networks.normalizers import Normalizer
from skillstack.networks.vision import Image, ImageEncoder, Vision


class Inputs(nn.Module):
    """The vectors among `groups`, standardised, the features of the images, and the command.

    borrow: read images with the encoders of these inputs, and leave their training to them.
    """

    def __init__(
        self,
        groups: Mapping[str, int],
        command_size: int,
        images: Mapping[str, Image],
        vision: Vision,
        borrow: "Inputs | None" = None,
    ):
        super().__init__()
        self.groups = dict(groups)
        self.vectors = {name: size for name, size in groups.items() if name not in images}
        self.normalizer = Normalizer(sum(self.vectors.values()))
        self.images: dict[str, ImageEncoder] = {
            name: borrow.images[name] if borrow else ImageEncoder(images[name], vision)
            for name in groups
            if name in images
        }
        self.own_encoders = nn.ModuleList([] if borrow else self.images.values())
        self.size = sum(self.vectors.values()) + len(self.images) * vision.size + command_size

    def observe(self, observation: Groups) -> None:
        if self.vectors:
            self.normalizer.update(join(observation, self.vectors))

    def forward(self, observation: Groups, command: Tensor | None = None) -> Tensor:
        """[..., size]."""
        parts = [self.normalizer(join(observation, self.vectors))] if self.vectors else []
        for name, encoder in self.images.items():
            with torch.set_grad_enabled(torch.is_grad_enabled() and len(self.own_encoders) > 0):
                parts.append(encoder(observation[name]))
        return torch.cat(parts if command is None else [*parts, command], dim=-1)
