"""Where a MuJoCo body is, and which way up, which its observation may leave out."""

from typing import Any

import gymnasium

FREE, SLIDE = 0, 2  # MuJoCo's types of joint


def root_size(env: gymnasium.Env) -> int:
    """How many of the first dimensions of `qpos` are a horizontal position.

    It is 0 for all but Gymnasium's own MuJoCo tasks.
    """
    own: Any = env.unwrapped
    if not type(own).__module__.startswith("gymnasium.envs.mujoco."):
        return 0
    if own.model.jnt_type[0] == FREE:
        return 2
    joints = zip(own.model.jnt_type[:2], own.model.jnt_axis, strict=False)
    first, second = (kind == SLIDE and axis[2] == 0 for kind, axis in joints)
    return int(first) + int(first and second)


def has_free_trunk(model: Any) -> bool:
    """Whether `qpos` begins with the pose of a body that has limbs."""
    if not hasattr(model, "jnt_bodyid") or model.njnt < 2 or model.jnt_type[0] != FREE:
        return False
    return bool(model.body_rootid[model.jnt_bodyid[1]] == model.jnt_bodyid[0])


def is_flipped(model: Any, qpos: Any) -> Any:
    """Whether that body has leant over by more than 90 degrees from how its file draws it."""
    (a, b, c, d), (w, x, y, z) = model.qpos0[3:7].tolist(), (qpos[..., n] for n in range(3, 7))
    # The x and y of the quaternion q / q0.
    return (a * x - b * w + c * z - d * y) ** 2 + (a * y - c * w + d * x - b * z) ** 2 > 0.5
