"""All that is inferred from a robot's file, and the user's overrides of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from skillstack.core.errors import SkillstackError, check_positive, suggestion

RATES, TIME_STEPS = (1, 1000), (1e-5, 0.02)  # the least and the most


@dataclass(frozen=True)
class Settings:
    """As a run stores them. Each list has a value for each of `joints`, in SI units."""

    joints: list[str]
    pose: list[float]  # the servos' targets at action 0
    stiffness: list[float]
    damping: list[float]
    torque_limit: list[float]
    action_range: list[float]
    armature: list[float]  # the inertia of each motor's rotor, as the joint feels it
    rate: float  # control steps a second
    timestep: float
    feet: list[str]  # bodies
    fall_height: float  # of the trunk
    fall_tilt: float  # degrees from its standing orientation
    qpos: list[float]  # the whole pose, with the trunk and any passive joints


OVERRIDABLE = (
    *("pose", "stiffness", "damping", "torque_limit", "action_range", "armature"),
    *("rate", "timestep", "feet", "fall_height", "fall_tilt"),
)


_DEPLOYED = (
    *("joints", "pose", "stiffness", "damping", "torque_limit", "action_range", "armature"),
    "rate",
)
CONTROL_LAW = (
    "torque = clip(stiffness * (pose + action_range * action - position) - damping * velocity, "
    "-torque_limit, torque_limit), with a new action `rate` times a second"
)


def check_overrides(overrides: Mapping[str, Any]) -> None:
    """What needs no knowledge of the robot."""
    for key in overrides.keys() - OVERRIDABLE:
        raise SkillstackError(
            f"A robot has no setting '{key}'.{suggestion(key, OVERRIDABLE)} It has "
            f"{', '.join(OVERRIDABLE)}."
        )
    limits = {"rate": RATES, "timestep": TIME_STEPS, "fall_tilt": (1, 180)}
    for key in overrides.keys() & {*limits, "fall_height"}:
        check_positive(**{key: overrides[key]})
        if key in limits and not (low := limits[key][0]) <= overrides[key] <= limits[key][1]:
            raise SkillstackError(
                f"{key} must be from {low:g} to {limits[key][1]:g}, not {overrides[key]}."
            )
    feet = overrides.get("feet", ["a name"])
    if isinstance(feet, str) or not isinstance(feet, Sequence) or not feet:
        raise SkillstackError(f"feet must be a list of bodies' names, not {feet!r}.")


def per_joint(
    key: str, given: Any, default: np.ndarray, joints: list[str], check: Callable[..., None]
) -> np.ndarray:
    """given: None, one number, a list of one for each joint, or numbers by names or patterns."""
    if given is None:
        return default
    if isinstance(given, Sequence) and not isinstance(given, str):
        if len(given) != len(joints):
            raise SkillstackError(f"{key} has {len(given)} values, for {len(joints)} joints.")
        given = dict(zip(joints, given, strict=True))
    values = default.copy()
    for pattern, value in (given if isinstance(given, Mapping) else {"*": given}).items():
        check(**{key: value})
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
    """What a program needs to drive the robot with a policy. settings: the fields of `Settings`."""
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
