"""All that is inferred from a robot's file, and the user's overrides of it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

import numpy as np
from annotated_types import Ge, Le, Len, MinLen

from skillstack.core.errors import SkillstackError, suggestion
from skillstack.core.settings import NotNegative, Number, Positive, Settings
from skillstack.sim.files.robot_files import SETTINGS, read, unpacked

Rate = Annotated[Number, Ge(1), Le(1000)]
Tilt = Annotated[Number, Ge(1), Le(180)]
Axis = Literal["x", "-x", "y", "-y", "z", "-z"]


@dataclass(frozen=True)
class RobotSettings(Settings):
    """As a run stores them. Each list has a value for each of `joints`, in SI units."""

    joints: list[str]
    pose: list[Number]  # the servos' targets at action 0
    stiffness: list[NotNegative]  # 0 for a wheel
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
    # An archive of 0.2.0 or before has none of the rest: see old_archives.py.
    keeps_file: bool = False
    forwards: Axis | None = None  # of the trunk
    wheels: list[str] = field(default_factory=list)  # joints
    min_torque: list[Number] | None = None
    min_target: list[Number] | None = None
    max_target: list[Number] | None = None
    lag: list[NotNegative] | None = None  # the time constant with which a target is followed
    speed_limit: list[NotNegative] | None = None  # 0 for none
    # The points of the height scan, if there is one: ahead of the trunk, and to its left.
    scan: Annotated[list[Annotated[list[Number], Len(2, 2)]], Len(1, 1000)] | None = None
    clock: Positive | None = None  # strides a second of the gait's clock, if it has one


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
    lag: PerJoint[NotNegative] = None
    speed_limit: PerJoint[NotNegative] = None
    swing: Positive | None = None
    clock: Positive | None = None
    forwards: Axis | None = None
    rate: Rate | None = None
    timestep: Annotated[Number, Ge(1e-5), Le(0.02)] | None = None
    feet: Annotated[Sequence[str | int], MinLen(1)] | None = None
    fall_height: Positive | None = None
    fall_tilt: Tilt | None = None
    keeps_file: bool | None = None  # false for a run of 0.2.0 that kept no archive


OVERRIDABLE = tuple(each.name for each in fields(Overrides))
_DEPLOYED = (
    *("joints", "pose", "stiffness", "damping", "torque_limit", "action_range", "armature"),
    *("rate", "wheels", "min_torque", "min_target", "max_target", "lag", "speed_limit"),
)
CONTROL_LAW = (
    "`rate` times a second, a new action moves the target to pose + action_range * action, by at "
    "most speed_limit / rate (unless that is 0), and within min_target and max_target. "
    "Then torque = "
    "clip(stiffness * (target - position) - damping * velocity, min_torque, torque_limit). For "
    "`wheels`, it is clip(damping * (action_range * action - velocity), min_torque, torque_limit), "
    "and their position is observed as 0"
)
SCAN_LAW = (
    "each point is so far ahead of the trunk and to its left, in the level frame of its "
    "heading. Its "
    "value is the trunk's height above the ground there, clipped to 0 and twice leg_length"
)
CLOCK_LAW = "the cosine and sine of 2 pi * clock * the seconds since the start"


def stored_settings(archive: bytes | Path) -> dict[str, Any]:
    """The fields of `RobotSettings`, or none if the archive is not a run's. Early ones lack
    armature."""
    content = unpacked(read(archive) if isinstance(archive, Path) else archive).get(SETTINGS)
    if content is None:
        return {}
    try:
        settings = asdict(RobotSettings(**{"armature": None} | json.loads(content)))
        return {key: each for key, each in settings.items() if each is not None}
    except (SkillstackError, ValueError, TypeError, RecursionError) as error:
        raise SkillstackError(f"The settings in its archive are damaged: {error}") from error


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
    scan = {"scan_points": settings["scan"], "scan_law": SCAN_LAW} if settings.get("scan") else {}
    return (
        {key: settings[key] for key in _DEPLOYED if settings.get(key) is not None}
        | scan
        | ({"clock": settings["clock"], "clock_law": CLOCK_LAW} if settings.get("clock") else {})
        | {
            "root_pose": settings["qpos"][:7],
            "observation_layout": _body_layout(len(settings["joints"]), humanoid),
            "control_law": CONTROL_LAW,
        }
    )


def _body_layout(joints: int, humanoid: bool) -> dict[str, int]:
    """The sizes of the parts of the observation `body`. Vectors are in the trunk's frame, but a
    humanoid's roll and pitch rates are about the level axes ahead and to its left."""
    first = {"joint_position_minus_pose": joints, "joint_velocity": joints, "gravity_direction": 3}
    if humanoid:
        return first | {"height": 1, "vertical_speed": 1, "roll_and_pitch_rate": 2}
    return first | {"angular_velocity": 3, "last_action": joints}
