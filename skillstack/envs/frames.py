"""Giving each image the frames before it, so that motion can be seen."""

from collections.abc import Mapping

import torch
from torch import Tensor

from skillstack.core.groups import Groups
from skillstack.networks.vision import Image


class FrameStack:
    """Each method takes groups whose images are one frame, and gives them with stacks."""

    def __init__(self, images: Mapping[str, Image]):
        self.images = images
        self.stacks: dict[str, Tensor] = {}

    def restart(self, groups: Groups, instances: Tensor | None = None) -> dict[str, Tensor]:
        """Before an episode's first frame come copies of it. `instances` is a mask, or all."""
        for name, image in self.images.items():
            copies = groups[name].repeat(1, image.frames)
            if instances is not None:
                copies = torch.where(instances[:, None], copies, self.stacks[name])
            self.stacks[name] = copies
        return {**groups, **self.stacks}

    def push(self, groups: Groups) -> dict[str, Tensor]:
        for name, stack in self.stacks.items():
            self.stacks[name] = torch.cat([stack[:, groups[name].shape[1] :], groups[name]], dim=1)
        return {**groups, **self.stacks}
