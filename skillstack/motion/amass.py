"""Reading an npz file as AMASS has them: SMPL's joint rotations, with no need of its body model."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from skillstack.core.errors import SkillstackError
from skillstack.motion.bvh import Capture

# SMPL's first 22 joints: each one's parent, and roughly where an adult has it from there.
# In metres: x is left, y is up and z is forward. Only the bones' directions are retargeted.
_JOINTS = {
    "pelvis": (-1, 0, 0, 0),
    "left_hip": (0, 0.07, -0.09, -0.01),
    "right_hip": (0, -0.07, -0.09, -0.01),
    "spine1": (0, 0, 0.11, -0.03),
    "left_knee": (1, 0.035, -0.38, 0),
    "right_knee": (2, -0.035, -0.38, 0),
    "spine2": (3, 0, 0.135, 0.01),
    "left_ankle": (4, -0.015, -0.4, -0.04),
    "right_ankle": (5, 0.015, -0.4, -0.04),
    "spine3": (6, 0, 0.055, 0.02),
    "left_toe": (7, 0.03, -0.06, 0.12),
    "right_toe": (8, -0.03, -0.06, 0.12),
    "neck": (9, 0, 0.21, -0.04),
    "left_collar": (9, 0.08, 0.12, -0.03),
    "right_collar": (9, -0.08, 0.12, -0.03),
    "head": (12, 0, 0.07, 0.05),
    "left_shoulder": (13, 0.1, 0.035, -0.01),
    "right_shoulder": (14, -0.1, 0.035, -0.01),
    "left_elbow": (16, 0.26, -0.01, -0.03),
    "right_elbow": (17, -0.26, -0.01, -0.03),
    "left_wrist": (18, 0.25, 0.01, 0),
    "right_wrist": (19, -0.25, 0.01, 0),
}


def amass_capture(arrays: Mapping[str, np.ndarray], rate: float) -> Capture:
    """arrays: `poses`, rotation vectors of SMPL, SMPL-H or SMPL-X, and `trans`, the root's path."""
    poses, path, count = np.atleast_2d(arrays["poses"]), arrays.get("trans"), len(_JOINTS)
    poses = poses.reshape(len(poses), -1)
    if path is None or path.shape != (len(poses), 3) or poses.shape[1] < 3 * count:
        raise SkillstackError(
            f"It needs `poses` with {3 * count} or more numbers for each frame, and `trans` with "
            f"3. They have the shapes {poses.shape} and {path if path is None else path.shape}."
        )
    vectors = poses[:, : 3 * count].reshape(-1, 3)
    rotations = Rotation.from_rotvec(vectors).as_matrix().reshape(-1, count, 3, 3)
    parents = [int(each[0]) for each in _JOINTS.values()]
    offsets = np.array([each[1:] for each in _JOINTS.values()])
    frames, positions = [rotations[:, 0]], [path]
    for joint, parent in list(enumerate(parents))[1:]:
        positions.append(positions[parent] + frames[parent] @ offsets[joint])
        frames.append(frames[parent] @ rotations[:, joint])
    return Capture(list(_JOINTS), parents, offsets, rotations, np.stack(positions, 1), 1 / rate)
