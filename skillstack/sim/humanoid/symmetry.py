"""A humanoid's poses with left and right swapped."""

import numpy as np
from scipy.spatial.transform import Rotation

from skillstack.sim.legged.anatomy import Anatomy

REFLECTION = np.array([1, -1, 1])
TOLERANCE = 0.02  # the distance between twin joints, in metres, plus their axes' misalignment


def mirrored(anatomy: Anatomy, qpos: np.ndarray) -> np.ndarray | None:
    """[frames, nq], reflected in the world's x-z plane. None if the robot is not symmetric."""
    model = anatomy.model
    data = anatomy.place(np.r_[0, 0, model.qpos0[2:]])
    anchors, axes = data.xanchor[1:], data.xaxis[1:]
    # A rotation's axis reflects with the opposite sign.
    alignment = -(axes * REFLECTION) @ axes.T
    mismatch = np.linalg.norm(anchors[:, None] * REFLECTION - anchors, axis=-1) + 1 - abs(alignment)
    twins, own = mismatch.argmin(1), np.arange(len(anchors))
    if mismatch.min(1).max() > TOLERANCE or (twins[twins] != own).any():
        return None
    drawn = model.qpos0[7:]
    angles = drawn + np.sign(alignment[own, twins]) * (qpos[:, 7:] - drawn)[:, twins]
    upright = Rotation.from_quat(model.qpos0[3:7], scalar_first=True)
    turn = (Rotation.from_quat(qpos[:, 3:7], scalar_first=True) * upright.inv()).as_rotvec()
    orientation = (Rotation.from_rotvec(-turn * REFLECTION) * upright).as_quat(scalar_first=True)
    return np.c_[qpos[:, :3] * REFLECTION, orientation, angles]
