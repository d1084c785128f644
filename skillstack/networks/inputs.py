"""What a network is given of an observation."""

from collections.abc import Collection, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.core.rotations import angle_from
from skillstack.core.spaces import Joystick, Placement, Space, Velocities
from skillstack.networks.normalizers import Normalizer
from skillstack.networks.vision import Image, ImageEncoder, Vision


class Inputs(nn.Module):
    """The vectors among `groups`, standardised, the features of the images, and the command.

    borrow: read images with the encoders of these inputs, and leave their training to them.
    angles: groups whose dimensions are read as their sines and cosines.
    """

    def __init__(
        self,
        groups: Mapping[str, int],
        command_size: int,
        images: Mapping[str, Image],
        vision: Vision,
        borrow: "Inputs | None" = None,
        angles: Collection[str] = (),
    ):
        super().__init__()
        if not groups:
            raise SkillstackError("observations must name at least one group.")
        self.groups = dict(groups)
        self.vectors = {name: size for name, size in groups.items() if name not in images}
        self.angles = set(angles)
        entries = sum(size * (1 + (name in angles)) for name, size in self.vectors.items())
        self.normalizer = Normalizer(entries)
        self.images: dict[str, ImageEncoder] = {
            name: borrow.images[name] if borrow else ImageEncoder(images[name], vision)
            for name in groups
            if name in images
        }
        self.own_encoders = nn.ModuleList([] if borrow else self.images.values())
        self.size = entries + len(self.images) * vision.size + command_size

    def observe(self, observation: Groups) -> None:
        if self.vectors:
            self.normalizer.update(self._entries(observation))

    def statistics(self) -> dict[str, Tensor]:
        """The mean and standard deviation of each vector group but angles, as seen: [2, size]."""
        sizes = [size * (1 + (name in self.angles)) for name, size in self.vectors.items()]
        moments = torch.stack([self.normalizer.mean, self.normalizer.std]).split(sizes, dim=1)
        return {
            x: each for x, each in zip(self.vectors, moments, strict=False) if x not in self.angles
        }

    def forward(self, observation: Groups, command: Tensor | None = None) -> Tensor:
        """[..., size]."""
        parts = [self.normalizer(self._entries(observation))] if self.vectors else []
        for name, encoder in self.images.items():
            with torch.set_grad_enabled(torch.is_grad_enabled() and len(self.own_encoders) > 0):
                parts.append(encoder(observation[name]))
        return torch.cat(parts if command is None else [*parts, command], dim=-1)

    def _entries(self, observation: Groups) -> Tensor:
        parts = []
        for name in self.vectors:
            values = observation[name]
            parts += [values.sin(), values.cos()] if name in self.angles else [values]
        return torch.cat(parts, dim=-1)


class VelocityInputs(Inputs):
    """A commanded velocity is given as a speed and an angle from the group `heading`.

    The network sees no more of the heading, so what it learns in one direction holds in all.
    """

    MIRROR_SIGNS = 1, 1, -1, -1  # of what it makes of the command, under a reflection

    def __init__(self, groups: Mapping[str, int], command: Velocities, *others: Any):
        super().__init__({x: size for x, size in groups.items() if x != "heading"}, 4, *others)
        self.groups, self.command = dict(groups), command

    def forward(self, observation: Groups, command: Tensor | None = None) -> Tensor:
        assert command is not None
        moving, speed = self.command.is_moving(command), command.norm(dim=-1)
        angle = torch.where(moving, angle_from(observation["heading"], command), 0)
        seen = [4 * speed - 2, 2 * (~moving).float(), 2 * (2 * angle).tanh(), angle]
        return super().forward(observation, torch.stack(seen, dim=-1))


class PlacementInputs(Inputs):
    """A commanded place is given from the object, or from the hand if that is to let go.

    The network sees neither place itself, so what it learns at one height holds at all.
    """

    PLACES = "position", "hand"

    def __init__(self, groups: Mapping[str, int], command: Placement, *others: Any):
        if any(groups.get(name) != 3 for name in self.PLACES):
            raise SkillstackError("observations must include position and hand, of 3 entries each.")
        super().__init__(
            {x: size for x, size in groups.items() if x not in self.PLACES}, 7, *others
        )
        self.groups, self.command = dict(groups), command
        self.length = (command.high[0] - command.low[0]) / 4

    def forward(self, observation: Groups, command: Tensor | None = None) -> Tensor:
        assert command is not None
        moved = observation["hand"].where(command[..., 3:] > 0, observation["position"])
        way = (self.command.place(command)[..., :3] - moved) / self.length
        return super().forward(
            observation, torch.cat([way, 2 * (3 * way).tanh(), 2 * command[..., 3:]], -1)
        )


class JoystickInputs(Inputs):
    """The group `clock` reads zero under a command of zero, or a robot would trot on the spot."""

    def forward(self, observation: Groups, command: Tensor | None = None) -> Tensor:
        assert command is not None
        clock = observation["clock"] * Joystick.is_moving(command)[..., None]
        return super().forward({x: observation[x] for x in self.groups} | {"clock": clock}, command)


def inputs_for(groups: Mapping[str, int], command: Space, *others: Any) -> Inputs:
    """Of an observation and a command. others: as for `Inputs`."""
    if isinstance(command, Placement):
        return PlacementInputs(groups, command, *others)
    if isinstance(command, Joystick) and "clock" in groups:
        return JoystickInputs(groups, command.size, *others)
    return Inputs(groups, command.size, *others)


def policy_inputs(groups: Mapping[str, int], command: Space, *others: Any) -> Inputs:
    """As `inputs_for`, for PPO, which also reads velocities in the body's frame."""
    if isinstance(command, Velocities) and groups.get("heading") == 2:
        return VelocityInputs(groups, command, *others)
    return inputs_for(groups, command, *others)
