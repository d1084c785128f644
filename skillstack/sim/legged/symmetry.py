"""A robot with left and right swapped."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from skillstack.sim.legged.anatomy import Anatomy
from skillstack.sim.legged.robot import LeggedRobot

REFLECTION = np.array([1, -1, 1])
TOLERANCE = 0.02  # the distance between twin joints, in metres, plus their axes' misalignment


def joint_mirror(anatomy: Anatomy) -> np.ndarray | None:
    """The signed permutation of all joints but the root's. None if the robot is not symmetric."""
    data = anatomy.place(np.r_[0, 0, anatomy.model.qpos0[2:]])
    anchors, axes = data.xanchor[1:], data.xaxis[1:]
    # A rotation's axis reflects with the opposite sign.
    alignment = -(axes * REFLECTION) @ axes.T
    mismatch = np.linalg.norm(anchors[:, None] * REFLECTION - anchors, axis=-1) + 1 - abs(alignment)
    twins, own = mismatch.argmin(1), np.arange(len(anchors))
    if mismatch.min(1).max() > TOLERANCE or (twins[twins] != own).any():
        return None
    return np.sign(alignment) * np.eye(len(twins))[twins]


class Reflection(NamedTuple):
    """The matrices by which a reflection in the world's x-z plane acts."""

    joints: np.ndarray  # on the driven joints' angles from the pose, velocities and actions
    trunk: np.ndarray  # on a vector in the trunk's frame
    feet: np.ndarray  # on a value for each foot


def mirrors_of(robot: LeggedRobot) -> Reflection | None:
    """None unless its joints, pose, action ranges and feet are all symmetric."""
    settings = robot.settings
    if (joints := joint_mirror(Anatomy(robot.alone, robot.file.floor, settings.joints))) is None:
        return None
    joints = joints[np.ix_(robot.angles - 7, robot.angles - 7)]
    bent, ranges = settings.pose - robot.alone.qpos0[robot.angles], settings.action_range
    upright = Rotation.from_quat(robot.alone.qpos0[3:7], scalar_first=True).as_matrix()
    trunk = upright.T @ np.diag(REFLECTION) @ upright
    soles = robot.feet.at_rest - robot.feet.at_rest.mean(0)
    twins = np.linalg.norm(soles[:, None] * REFLECTION - soles, axis=-1).argmin(1)
    spins = np.isin(settings.joints, settings.wheels)
    bent = bent * ~spins
    is_symmetric = (
        np.allclose([joints @ bent, abs(joints) @ ranges], [bent, ranges], atol=0.05)
        and np.allclose(trunk, trunk.round(), atol=0.05)
        and (twins[twins] == np.arange(len(twins))).all()
    )
    return Reflection(joints, trunk.round(), np.eye(len(twins))[twins]) if is_symmetric else None


def mirrored(anatomy: Anatomy, qpos: np.ndarray) -> np.ndarray | None:
    """[frames, nq], reflected in the world's x-z plane. None if the robot is not symmetric."""
    if (mirror := joint_mirror(anatomy)) is None:
        return None
    drawn = anatomy.model.qpos0
    angles = drawn[7:] + (qpos[:, 7:] - drawn[7:]) @ mirror.T
    upright = Rotation.from_quat(drawn[3:7], scalar_first=True)
    turn = (Rotation.from_quat(qpos[:, 3:7], scalar_first=True) * upright.inv()).as_rotvec()
    orientation = (Rotation.from_rotvec(-turn * REFLECTION) * upright).as_quat(scalar_first=True)
    return np.c_[qpos[:, :3] * REFLECTION, orientation, angles]
