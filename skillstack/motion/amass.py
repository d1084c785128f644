"""Reading an npz file as AMASS has them: SMPL's joint rotations, with no need of its body model."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from skillstack.core.errors import SkillstackError
from skillstack.motion.bvh import Capture

MAX_ANGLE, MAX_SPEED = 2 * np.pi, 13.0  # rad, of any joint but the root, and m/s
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
    """arrays: `poses`, the rotations of SMPL, SMPL-H or SMPL-X, and `trans`, the root's path."""
    poses, path, count = np.atleast_2d(arrays["poses"]), arrays.get("trans"), len(_JOINTS)
    if path is None or path.shape != (len(poses), 3) or poses.size < 3 * count * max(len(poses), 1):
        raise SkillstackError(
            f"It needs `poses` with {3 * count} or more numbers for each frame, and `trans` with "
            f"3. They have the shapes {poses.shape} and {path if path is None else path.shape}."
        )
    _check_path(path, rate)
    rotations = _rotations(poses)
    parents = [int(each[0]) for each in _JOINTS.values()]
    offsets = np.array([each[1:] for each in _JOINTS.values()])
    frames, positions = [rotations[:, 0]], [path]
    for joint, parent in list(enumerate(parents))[1:]:
        positions.append(positions[parent] + frames[parent] @ offsets[joint])
        frames.append(frames[parent] @ rotations[:, joint])
    return Capture(list(_JOINTS), parents, offsets, rotations, np.stack(positions, 1), 1 / rate)


def _rotations(poses: np.ndarray) -> np.ndarray:
    """[frames, joints, 3, 3], from matrices, quaternions or rotation vectors, flattened or not."""
    flat, count = poses.reshape(len(poses), -1), len(_JOINTS)

    def each_joint(size: int) -> np.ndarray | None:
        fits = flat.shape[1] % size == 0 and flat.shape[1] >= size * count
        return flat[:, : size * count].reshape(-1, size) if fits else None

    def has_unit_rows(values: np.ndarray | None, size: int) -> bool:
        lengths = 0 if values is None else np.linalg.norm(values.reshape(-1, size), axis=1)
        return np.allclose(lengths, 1, atol=0.02)

    matrices, quaternions, vectors = each_joint(9), each_joint(4), each_joint(3)
    if matrices is not None and has_unit_rows(matrices, 3):
        return matrices.reshape(-1, count, 3, 3)
    if quaternions is not None and has_unit_rows(quaternions, 4):
        # Most of a person's joints are near their rest, where w is 1.
        first, *_, last = abs(quaternions).mean(0)
        turns = Rotation.from_quat(quaternions, scalar_first=bool(first > last))
    elif vectors is None or has_unit_rows(each_joint(6), 3) or poses.shape[2:] not in ((), (3,)):
        raise SkillstackError(
            f"Its `poses` have the shape {poses.shape}, and must be rotation vectors, unit "
            "quaternions or rotation matrices. Convert any others, such as 6-D rotations."
        )
    elif (largest := abs(vectors.reshape(-1, count, 3)[:, 1:]).max()) > MAX_ANGLE:
        raise SkillstackError(
            f"Its `poses` turn a joint by {largest:.0f}, which looks like degrees. They must be "
            "rotation vectors in radians."
        )
    else:
        turns = Rotation.from_rotvec(vectors)
    return turns.as_matrix().reshape(-1, count, 3, 3)


def _check_path(path: np.ndarray, rate: float) -> None:
    speed = rate * np.median(np.linalg.norm(np.diff(path, axis=0), axis=1)) if len(path) > 1 else 0
    if speed > MAX_SPEED:
        raise SkillstackError(
            f"Its `trans` moves at {speed:.0f} a second, faster than a person runs. It must be in "
            "metres."
        )
