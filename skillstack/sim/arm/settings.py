"""All that is inferred from an arm's file, and the user's overrides of it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated

from annotated_types import Ge, Le, Len, MinLen

from skillstack.core.settings import NotNegative, Number, Positive, Settings

Point = Annotated[list[Number], Len(3, 3)]
Corners = Annotated[list[Point], Len(2, 2)]  # the lowest and the highest of a box
Rate = Annotated[Number, Ge(1), Le(1000)]
TimeStep = Annotated[Number, Ge(1e-5), Le(0.02)]
CONTROL_LAW = (
    "`rate` times a second, the first three entries of an action move the hand's target by `step` "
    "metres each, in the world's frame. It stays within 1.5 steps of the hand on each axis, and "
    "within `hand_limits`. Inverse kinematics gives the targets of `joints` that put `point` there "
    "with the hand turned as at `pose`. None moves faster than its `speed_limit`, unless that is "
    "0. The last entry is the gripper's target, from `closed` at -1 to `open` at 1"
)


@dataclass(frozen=True)
class ArmSettings(Settings):
    """As a run stores them, in SI units."""

    joints: Annotated[list[str], MinLen(4)]  # from the base to the hand
    pose: list[Number]  # in which it is ready, with the hand pointing down
    stiffness: list[NotNegative]
    damping: list[NotNegative]
    lag: list[NotNegative]
    speed_limit: list[NotNegative]
    min_target: list[Number]
    max_target: list[Number]
    gripper: Annotated[list[str], MinLen(1)]  # its joints
    open: list[Number]  # the controls of its actuators
    closed: list[Number]
    open_pose: list[Number]  # and the positions of its joints
    closed_pose: list[Number]
    opening: Positive  # between its jaws
    jaws: Annotated[list[str], Len(2, 2)]  # bodies. The second is the hand, if that jaw is fixed.
    point: Point  # between the jaws, in the frame of the last joint's body
    outline: list[Corners]  # boxes round the open hand, about that point
    cube: Positive  # the side of an object
    objects: list[str]  # the free bodies of its own world
    workspace: Corners  # of an object's centre
    hand_limits: Corners
    step: Positive
    rate: Rate
    timestep: TimeStep
    notes: list[str]


@dataclass(frozen=True)
class ArmOverrides(Settings):
    """docs/arms.md has each one's default."""

    gripper: Annotated[Sequence[str], MinLen(1)] | None = None
    cube: Positive | None = None
    workspace: Corners | None = None
    stiffness: Positive | Sequence[Positive] | None = None
    damping: NotNegative | Sequence[NotNegative] | None = None
    rate: Rate | None = None
    timestep: TimeStep | None = None


ARM_OVERRIDES = tuple(each.name for each in fields(ArmOverrides))
