"""Where the body of one of Gymnasium's MuJoCo tasks is, which its observation leaves out."""

from typing import Any

import gymnasium

FREE, SLIDE = 0, 2  # MuJoCo's types of joint


def root_size(env: gymnasium.Env) -> int:
    """How many of the first dimensions of `qpos` are a horizontal position; 0 for other tasks."""
    own: Any = env.unwrapped
    if not type(own).__module__.startswith("gymnasium.envs.mujoco."):
        return 0
    if own.model.jnt_type[0] == FREE:
        return 2
    joints = zip(own.model.jnt_type[:2], own.model.jnt_axis, strict=False)
    first, second = (kind == SLIDE and axis[2] == 0 for kind, axis in joints)
    return int(first) + int(first and second)
