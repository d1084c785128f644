"""What a command asks for beside what the body does, with names and units."""

from typing import NamedTuple

import torch
from torch import Tensor

from skillstack.core.groups import Groups, join
from skillstack.core.rotations import turned
from skillstack.core.spaces import Goals, Joystick, Placement, Velocities
from skillstack.levels.level import Level


class Readout(NamedTuple):
    meaning: str  # of a command
    names: list[str]  # of each entry, with its unit
    commanded: Tensor  # [..., entries]
    achieved: Tensor


def readout(level: Level, observation: Groups, command: Tensor) -> Readout | None:
    """None if its commands are no values of anything that is observed, as a skill's are not."""
    space, groups = level.interface.command, level.offer.goal_groups
    if not isinstance(space, Goals):
        return None
    wanted = space.place(command)
    if isinstance(space, Placement):
        moved = observation["hand"].where(command[..., 3:] > 0, observation["position"])
        return Readout(
            "a place for the object", ["x (m)", "y (m)", "z (m)"], wanted[..., :3], moved
        )
    if isinstance(space, Velocities) and {"velocity", "heading"} <= observation.keys():
        velocity = turned(observation["velocity"], *observation["heading"].unbind(-1))
        return Readout("a velocity in the world", ["x (m/s)", "y (m/s)"], wanted, velocity)
    if not groups:
        return None
    achieved = join(observation, groups)
    if isinstance(space, Joystick):
        names = ["forwards (m/s)", "left (m/s)", "yaw rate (rad/s)"]
        return Readout("a velocity in the body's frame", names, wanted, achieved)
    names = [f"{x}[{index}]" for x in groups for index in range(observation[x].shape[-1])]
    return Readout(f"a value of {' and '.join(groups)}", names, wanted, achieved)


@torch.no_grad()
def skill_readout(
    level: Level, before: Groups, after: Groups, skill: Tensor, seconds: float
) -> Readout | None:
    """What DADS's skill model expects of one step of so many `seconds`, and what came of it."""
    if (model := level.offer.skill_model) is None or model.encoder is not None:
        return None
    expected = model.predict(before, skill, 1)
    rates = [
        torch.cat(
            [
                (x[name] - before[name]) / seconds if name in model.features else x[name]
                for name in model.predicted
            ],
            -1,
        )
        for x in (expected, after)
    ]
    names = [
        f"{'xyz'[index]} (m/s)"
        if name == "position" and size <= 3 and name in model.features
        else f"{name}[{index}]" + " a second" * (name in model.features)
        for name, size in model.predicted.items()
        for index in range(size)
    ]
    return Readout("a skill", names, *rates)
