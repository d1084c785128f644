"""URLB's tasks for the Control Suite's walker and cheetah (Laskin et al. 2021), as rewards.

Each is a function of the observation alone, from which the simulator's state follows but for x.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from skillstack.core.errors import needs_extra
from skillstack.core.groups import Groups

STAND_HEIGHT, SPIN = 1.2, 5.0  # m, and kg m²/s
_PARENTS = [0, 1, 2, 0, 4, 5]  # of the walker's bodies after its torso


def _walker(speed: float | None, observation: Groups, action: Any, after: Groups) -> np.ndarray:
    """speed: 0 to stand, and None to flip."""
    frames = after["orientations"].numpy(force=True).reshape(-1, 7, 2)
    height, angles = after["height"].numpy(force=True), np.arctan2(frames[..., 1], frames[..., 0])
    qpos = np.c_[height - 1.3, 0 * height, angles[:, 0], angles[:, _PARENTS] - angles[:, 1:]]
    tall = 0.1 ** np.square((STAND_HEIGHT - height[:, 0]).clip(min=0) / (STAND_HEIGHT / 2))
    standing = (3 * tall + (1 + frames[:, 0, 0]) / 2) / 4
    if speed == 0:
        return standing
    velocity, momentum = _motion("walker", qpos, after["velocity"].numpy(force=True))
    return (
        standing * (5 * (momentum / SPIN if speed is None else velocity / speed).clip(0, 1) + 1) / 6
    )


def _cheetah(speed: float, observation: Groups, action: Any, after: Groups) -> np.ndarray:
    position, qvel = (after[name].numpy(force=True) for name in ("position", "velocity"))
    return (_motion("cheetah", np.c_[0 * position[:, 0], position], qvel)[0] / speed).clip(0, 1)


def _motion(domain: str, qpos: np.ndarray, qvel: np.ndarray) -> np.ndarray:
    """The forward speed of the centre of mass, and the angular momentum about y: [2, batch]."""
    mujoco, model, data = _physics(domain)
    found = np.zeros((2, len(qpos)))
    for index, (data.qpos, data.qvel) in enumerate(zip(qpos, qvel, strict=True)):
        for compute in (
            mujoco.mj_kinematics,
            mujoco.mj_comPos,
            mujoco.mj_comVel,
            mujoco.mj_subtreeVel,
        ):
            compute(model, data)
        found[:, index] = data.subtree_linvel[1, 0], data.subtree_angmom[1, 1]
    return found


@cache
def _physics(domain: str) -> tuple[Any, Any, Any]:
    with needs_extra("This reward"):
        import mujoco
        from dm_control import suite
    model = mujoco.MjModel.from_xml_string(*getattr(suite, domain).get_model_and_assets())
    return mujoco, model, mujoco.MjData(model)


_WALKER = {"stand": 0, "walk": 1, "run": 8, "flip": None}
_CHEETAH = {"run": 10, "run_backward": -10, "walk": 2, "walk_backward": -2}
REWARDS: dict[str, Callable[..., np.ndarray]] = {
    **{f"skillstack/walker_{task}": partial(_walker, speed) for task, speed in _WALKER.items()},
    **{f"skillstack/cheetah_{task}": partial(_cheetah, speed) for task, speed in _CHEETAH.items()},
}
# The environments whose own reward is one of those.
OF_ENVIRONMENTS = {
    f"dm_control/{task}-v0": f"skillstack/{task.replace('-', '_')}"
    for task in ("walker-stand", "walker-walk", "walker-run", "cheetah-run")
}
