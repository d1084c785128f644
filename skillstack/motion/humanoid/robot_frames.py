"""From a file of a robot's own joint angles to a clip at its control rate."""

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from skillstack.core.errors import SkillstackError
from skillstack.motion.formats import RobotFrames
from skillstack.motion.keypoints import resampled
from skillstack.sim.humanoid.robot import Humanoid

ORDERS = {"wxyz": True, "xyzw": False}  # whether the scalar comes first
UPRIGHT = 0.7  # the cosine of the trunk's lean
BEYOND_LIMITS = 0.5  # rad


def robot_clip(frames: RobotFrames, robot: Humanoid, quaternion: str | None) -> np.ndarray:
    """quaternion: the file's order. By default, the one in which the robot is upright."""
    qpos, (low, high) = frames.qpos, robot.anatomy.ranges()
    if not np.allclose(np.linalg.norm(qpos[:, 3:7], axis=1), 1, atol=0.05):
        raise SkillstackError("Its columns 4 to 7 must be the root's orientation, as a quaternion.")
    beyond = np.maximum(low - qpos[:, robot.angles], qpos[:, robot.angles] - high).max(0)
    if beyond.max() > BEYOND_LIMITS:
        raise SkillstackError(
            f"It takes {robot.settings.joints[beyond.argmax()]} {beyond.max():.1f} rad beyond its "
            "limit. Angles must be in radians, and in the order of the joints in the robot's file."
        )
    if qpos[:, 2].min() > 5 * robot.standing[2]:
        raise SkillstackError("Its root is never near the floor. It must be in metres, with z up.")
    clip = resampled(qpos[:, None], 1 / frames.rate, robot.dt)[:, 0]
    times = np.arange(len(qpos)) / frames.rate
    turns = Slerp(times, _orientations(qpos[:, 3:7], robot, quaternion))
    clip[:, 3:7] = turns((np.arange(len(clip)) * robot.dt).clip(max=times[-1])).as_quat(
        scalar_first=True
    )
    clip[:, robot.angles] = clip[:, robot.angles].clip(low, high)
    return clip


def _orientations(quaternions: np.ndarray, robot: Humanoid, order: str | None) -> Rotation:
    read = {name: Rotation.from_quat(quaternions, scalar_first=x) for name, x in ORDERS.items()}
    if order is not None:
        return read[order]
    up = Rotation.from_quat(robot.model.qpos0[3:7], scalar_first=True).inv().apply([0, 0, 1])
    upright = [each for each in read.values() if np.quantile(each.apply(up)[:, 2], 0.25) > UPRIGHT]
    if len(upright) != 1:
        raise SkillstackError(
            "It does not show whether its quaternions begin or end with w. Say wxyz or xyzw, as in "
            "'motions=[{path:FILE,quaternion:wxyz}]' for train, or --quaternion wxyz for motion."
        )
    return upright[0]
