"""When each upper level of a stack decided, and what it commanded."""

import math
from typing import Any

import torch
from matplotlib import colormaps
from matplotlib.colors import to_hex
from torch import Tensor

from skillstack.core.spaces import Discrete, Space

KEY_SIZE = 8


def colour(space: Space, command: Tensor) -> str:
    """From other palettes than the episodes', so that the two are not confused."""
    if isinstance(space, Discrete):
        return to_hex(colormaps["cividis"](int(command.argmax()) / max(space.size - 1, 1)))
    if space.size == 2:
        return to_hex(colormaps["twilight"](math.atan2(command[1], command[0]) / math.tau % 1))
    return to_hex(colormaps["cividis"](float(command[0] + 1) / 2))


def colour_key(space: Space) -> dict[str, Any]:
    """What the colours stand for, with examples."""
    if isinstance(space, Discrete):
        indices = torch.linspace(0, space.size - 1, min(space.size, KEY_SIZE)).round().long()
        meaning, commands = "its index", torch.eye(space.size)[indices]
    elif space.size == 2:
        meaning, commands = "its direction", torch.cat([torch.eye(2), -torch.eye(2)])
    else:
        meaning, commands = "its first dimension", torch.zeros(3, space.size)
        commands[:, 0] = torch.linspace(-1, 1, 3)
    whole = isinstance(space, Discrete) or space.size == 2
    examples = [
        {
            "label": space.label(x) if whole else space.label(x).split(",")[0],
            "colour": colour(space, x),
        }
        for x in commands
    ]
    return {"meaning": meaning, "examples": examples}


def decisions(space: Space, commands: Tensor, steps: list[int]) -> list[dict[str, Any]]:
    """commands: [episode length, size], of which those at `steps` were newly chosen."""
    return [
        {
            "step": step,
            "label": space.label(commands[step]),
            "colour": colour(space, commands[step]),
        }
        for step in steps
    ]
