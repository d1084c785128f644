"""All that is inferred from a robot's file, and the user's overrides of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np
from annotated_types import Ge, Le, MinLen

from skillstack.core.errors import SkillstackError, suggestion
from skillstack.core.settings import NotNegative, Number, Positive, Settings

Rate = Annotated[Number, Ge(1), Le(1000)]
Tilt = Annotated[Number, Ge(1), Le(180)]


@dataclass(frozen=True)
class RobotSettings(Settings):
    """As a run stores them. Each list has a value for each of `joints`, in SI units."""

    joints: list[str]
    pose: list[Number]  # the servos' targets at action 0
    stiffness: list[Positive]
    damping: list[NotNegative]
    torque_limit: list[Positive]
    action_range: list[NotNegative]
    armature: list[NotNegative] | None  # the inertia of each motor's rotor, as the joint feels it
    rate: Rate  # control steps a second
    timestep: Annotated[Number, Ge(1e-6), Le(0.02)]
    feet: Annotated[list[str], MinLen(1)]  # bodies
    fall_height: Number  # of the trunk
    fall_tilt: Tilt  # degrees from its standing orientation
    qpos: list[Number]  # the whole pose, with the trunk and any passive joints


# Each takes one number, a list with one for each joint, or numbers by names or patterns.
Value = TypeVar("Value")
PerJoint: TypeAlias = Value | Sequence[Value] | Mapping[str | int, Value] | None


@dataclass(frozen=True)
class Overrides(Settings):
    """Of what is inferred. docs/robots.md has each one's default."""

    pose: PerJoint[Number] | str = None  # or the name of a keyframe
    stiffness: PerJoint[Positive] = None
    damping: PerJoint[NotNegative] = None
    torque_limit: PerJoint[Positive] = None
    action_range: PerJoint[NotNegative] = None
    armature: PerJoint[NotNegative] = None
    rate: Rate | None = None
    timestep: Annotated[Number, Ge(1e-5), Le(0.02)] | None = None
    feet: Annotated[Sequence[str | int], MinLen(1)] | None = None
    fall_height: Positive | None = None
    fall_tilt: Tilt | None = None


OVERRIDABLE = tuple(each.name for each in fields(Overrides))
_DEPLOYED = (
    *("joints", "pose", "stiffness", "damping", "torque_limit", "action_range", "armature"),
    "rate",
)
CONTROL_LAW = (
    "torque = clip(stiffness * (pose + action_range * action - position) - damping * velocity, "
    "-torque_limit, torque_limit), with a new action `rate` times a second"
)


def checked_overrides(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not None."""
    for key in overrides.keys() - OVERRIDABLE:
        raise SkillstackError(
            f"A robot has no setting '{key}'.{suggestion(key, OVERRIDABLE)} It has "
            f"{', '.join(OVERRIDABLE)}."
        )
    return {key: x for key, x in vars(Overrides(**overrides)).items() if x is not None}


def per_joint(key: str, given: Any, default: np.ndarray, joints: list[str]) -> np.ndarray:
    if given is None:
        return default
    if isinstance(given, Sequence) and not isinstance(given, str):
        if len(given) != len(joints):
            raise SkillstackError(f"{key} has {len(given)} values, for {len(joints)} joints.")
        given = dict(zip(joints, given, strict=True))
    values = default.copy()
    for pattern, value in (given if isinstance(given, Mapping) else {"*": given}).items():
        values[matching(key, pattern, joints)] = value
    return values


def matching(key: str, pattern: Any, names: list[str]) -> list[int]:
    """A whole name, or else a part of names, or a pattern with * in it."""
    if (pattern := str(pattern)) in names:
        return [names.index(pattern)]
    if found := [index for index, name in enumerate(names) if fnmatchcase(name, f"*{pattern}*")]:
        return found
    raise SkillstackError(f"{key} names '{pattern}', which matches none of {', '.join(names)}.")


def deployment(settings: Mapping[str, Any], humanoid: bool) -> dict[str, Any]:
    """What a program needs to drive the robot with a policy. settings: the fields of
    `RobotSettings`."""
    return {key: settings[key] for key in _DEPLOYED if key in settings} | {
        "root_pose": settings["qpos"][:7],
        "observation_layout": _body_layout(len(settings["joints"]), humanoid),
        "control_law": CONTROL_LAW,
    }


def _body_layout(joints: int, humanoid: bool) -> dict[str, int]:
    """The sizes of the parts of the observation `body`. Vectors are in the trunk's frame, but a
    humanoid's roll and pitch rates are about the level axes ahead and to its left."""
    first = {"joint_position_minus_pose": joints, "joint_velocity": joints, "gravity_direction": 3}
    if humanoid:
        return first | {"height": 1, "vertical_speed": 1, "roll_and_pitch_rate": 2}
    return first | {"angular_velocity": 3, "last_action": joints}
